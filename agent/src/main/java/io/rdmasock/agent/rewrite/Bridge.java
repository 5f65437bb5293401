package io.rdmasock.agent.rewrite;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.lang.instrument.Instrumentation;
import java.lang.invoke.MethodHandles;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;

/** Puts the bridge's classes into the JDK's {@code sun.nio.ch}, and lets the agent's module alone reach them. */
public final class Bridge {
    private static final String PACKAGE = "sun.nio.ch";
    private static final String ACCESS = "jdk.internal.access";
    /** A class comes after those that the JVM needs to verify it. */
    private static final List<String> CLASSES = List.of(
            "RdmaSockJdk$Sockets",
            "RdmaSockJdk",
            "RdmaSockEpoll$Signal",
            "RdmaSockEpoll",
            "RdmaSockEpollSet",
            "RdmaSockBuffers",
            "RdmaSockFile",
            "RdmaSockSocket",
            "RdmaSockHooks",
            "RdmaSockBridge");

    private Bridge() {}

    /** Returns the name and descriptor of each method that rewritten code may call. */
    static Set<String> define(Instrumentation instrumentation) throws IOException, ReflectiveOperationException {
        open(instrumentation);
        defineClasses(CLASSES);
        return methodsOf(classFile("RdmaSockBridge"));
    }

    static void defineClasses(List<String> names) throws IOException, ReflectiveOperationException {
        MethodHandles.Lookup inPackage =
                MethodHandles.privateLookupIn(Class.forName(PACKAGE + ".IOStatus"), MethodHandles.lookup());
        for (String name : names) {
            inPackage.defineClass(classFile(name));
        }
    }

    /** Lets the agent's module into the JDK's socket package, and call native code. */
    public static void open(Instrumentation instrumentation) throws ReflectiveOperationException {
        Module own = Bridge.class.getModule();
        Set<Module> toOwn = Set.of(own);
        instrumentation.redefineModule(
                Object.class.getModule(),
                Set.of(),
                Map.of(PACKAGE, toOwn, ACCESS, toOwn),
                Map.of(PACKAGE, toOwn),
                Set.of(),
                Map.of());
        if (own.isNamed()) {
            allowNativeCode(own);
        }
    }

    /** What {@code --enable-native-access} would do, for this module and no other. */
    private static void allowNativeCode(Module own) throws ReflectiveOperationException {
        Object access = Class.forName(ACCESS + ".SharedSecrets")
                .getMethod("getJavaLangAccess")
                .invoke(null);
        Class.forName(ACCESS + ".JavaLangAccess")
                .getMethod("addEnableNativeAccess", Module.class)
                .invoke(access, own);
    }

    static byte[] classFile(String name) throws IOException {
        ClassLoader loader = Bridge.class.getClassLoader();
        try (InputStream in = requireNonNull(loader.getResourceAsStream("bridge/" + name + ".class"), name)) {
            return in.readAllBytes();
        }
    }

    /** Reads the class file, because reflection would load the JDK's classes before they can be rewritten. */
    static Set<String> methodsOf(byte[] classFile) {
        Set<String> methods = new HashSet<>();
        ClassVisitor collector = new ClassVisitor(Opcodes.ASM9) {
            @Override
            public @Nullable MethodVisitor visitMethod(
                    int access,
                    String name,
                    String descriptor,
                    @Nullable String signature,
                    String @Nullable [] exceptions) {
                methods.add(name + descriptor);
                return null;
            }
        };
        new ClassReader(classFile).accept(collector, ClassReader.SKIP_CODE);
        return methods;
    }
}
