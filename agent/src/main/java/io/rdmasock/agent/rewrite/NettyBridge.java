package io.rdmasock.agent.rewrite;

import static org.objectweb.asm.Opcodes.ACC_FINAL;
import static org.objectweb.asm.Opcodes.ACC_PUBLIC;
import static org.objectweb.asm.Opcodes.ACC_STATIC;
import static org.objectweb.asm.Opcodes.ACC_SYNTHETIC;
import static org.objectweb.asm.Opcodes.GETSTATIC;
import static org.objectweb.asm.Opcodes.ILOAD;
import static org.objectweb.asm.Opcodes.INVOKEVIRTUAL;
import static org.objectweb.asm.Opcodes.LRETURN;
import static org.objectweb.asm.Opcodes.V17;

import java.io.IOException;
import java.lang.instrument.Instrumentation;
import java.lang.invoke.MethodHandles;
import java.nio.channels.spi.AbstractInterruptibleChannel;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Type;

/**
 * The part of the bridge that only Netty needs. Netty's code can't reach {@code sun.nio.ch}, but every class loader and
 * module reaches {@code java.*}. So a generated class there has a static method for each hook.
 */
public final class NettyBridge {
    static final String ENTRY = "java/nio/channels/spi/RdmaSockNettyEntry";

    private static final String HOOKS = "RdmaSockNetty";
    private static final String HOOKS_CLASS = "sun/nio/ch/" + HOOKS;

    private NettyBridge() {}

    public static void define(Instrumentation instrumentation) throws IOException, ReflectiveOperationException {
        Bridge.defineClasses(List.of(HOOKS, "RdmaSockRaw$View", "RdmaSockRaw$RegionFields", "RdmaSockRaw"));
        Class<?> neighbour = AbstractInterruptibleChannel.class;
        instrumentation.redefineModule(
                neighbour.getModule(),
                Set.of(),
                Map.of(),
                Map.of(neighbour.getPackageName(), Set.of(NettyBridge.class.getModule())),
                Set.of(),
                Map.of());
        MethodHandles.privateLookupIn(neighbour, MethodHandles.lookup()).defineClass(entryClass());
    }

    private static byte[] entryClass() throws IOException {
        ClassWriter entry = new ClassWriter(ClassWriter.COMPUTE_MAXS);
        entry.visit(V17, ACC_PUBLIC | ACC_FINAL | ACC_SYNTHETIC, ENTRY, null, "java/lang/Object", null);
        for (String method : Bridge.methodsOf(Bridge.classFile(HOOKS))) {
            int nameEnd = method.indexOf('(');
            if (!method.startsWith("<")) {
                addForwarder(entry, method.substring(0, nameEnd), method.substring(nameEnd));
            }
        }
        return entry.toByteArray();
    }

    private static void addForwarder(ClassWriter entry, String name, String descriptor) {
        MethodVisitor code = entry.visitMethod(ACC_PUBLIC | ACC_STATIC, name, descriptor, null, null);
        // The JVM would compile all of the agent again into each of Netty's callers.
        code.visitAnnotation("Ljdk/internal/vm/annotation/DontInline;", true).visitEnd();
        code.visitCode();
        code.visitFieldInsn(GETSTATIC, HOOKS_CLASS, "active", "L" + HOOKS_CLASS + ";");
        int slot = 0;
        for (Type parameter : Type.getArgumentTypes(descriptor)) {
            code.visitVarInsn(parameter.getOpcode(ILOAD), slot);
            slot += parameter.getSize();
        }
        code.visitMethodInsn(INVOKEVIRTUAL, HOOKS_CLASS, name, descriptor, false);
        code.visitInsn(LRETURN);
        code.visitMaxs(0, 0);
        code.visitEnd();
    }
}
