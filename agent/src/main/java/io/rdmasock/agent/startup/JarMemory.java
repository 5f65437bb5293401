package io.rdmasock.agent.startup;

import java.lang.instrument.Instrumentation;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.Set;

/**
 * Allocates the memory for the class loader's copy of the jar. The copy must not count against the application's -Xmx
 * or -XX:MaxDirectMemorySize, which takes the JDK's internals. The loader can't use those itself, since it shares its
 * module with the application.
 *
 * <p>This class runs before any other can be loaded from the jar, so it may name only classes of {@code java.*}.
 */
public final class JarMemory {
    private static final String ACCESS = "jdk.internal.access";
    private static final String MISC = "jdk.internal.misc";

    private JarMemory() {}

    /** The memory is never freed. */
    public static ByteBuffer allocate(Instrumentation instrumentation, int bytes) {
        Set<Module> own = Set.of(JarMemory.class.getModule());
        instrumentation.redefineModule(
                Object.class.getModule(), Set.of(), Map.of(ACCESS, own, MISC, own), Map.of(), Set.of(), Map.of());
        try {
            Method wrap = bufferFactory();
            Object nio = jdkClass(ACCESS + ".SharedSecrets")
                    .getMethod("getJavaNioAccess")
                    .invoke(null);
            Class<?> unsafe = jdkClass(MISC + ".Unsafe");
            Object address = unsafe.getMethod("allocateMemory", long.class)
                    .invoke(unsafe.getMethod("getUnsafe").invoke(null), (long) bytes);
            return (ByteBuffer) wrap.invoke(nio, address, bytes, null, null);
        } catch (ReflectiveOperationException | IllegalArgumentException onALaterJdk) {
            return ByteBuffer.allocateDirect(bytes);
        }
    }

    /** Takes an address, a length, an attachment and a memory segment, whose type differs between JDKs. */
    private static Method bufferFactory() throws ReflectiveOperationException {
        for (Method method : jdkClass(ACCESS + ".JavaNioAccess").getMethods()) {
            if (method.getName().equals("newDirectByteBuffer") && method.getParameterCount() == 4) {
                return method;
            }
        }
        throw new NoSuchMethodException("newDirectByteBuffer");
    }

    private static Class<?> jdkClass(String name) throws ClassNotFoundException {
        return Class.forName(name, false, null);
    }
}
