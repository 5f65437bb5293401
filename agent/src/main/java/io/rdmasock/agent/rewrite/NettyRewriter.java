package io.rdmasock.agent.rewrite;

import java.lang.instrument.ClassFileTransformer;
import java.security.ProtectionDomain;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;

/**
 * Steers Netty, under any shaded prefix, away from its native transports, which bypass the JDK. Only the answer to
 * "is it available" changes, so a program that insists on one still gets it, and a warning.
 */
public final class NettyRewriter implements ClassFileTransformer {
    private static final List<String> PROBES =
            List.of("/channel/epoll/Epoll", "/channel/uring/IoUring", "/channel/uring/IOUring");
    private static final List<String> CHANNELS = List.of(
            "/channel/epoll/AbstractEpollChannel",
            "/channel/uring/AbstractIoUringChannel",
            "/channel/uring/AbstractIOUringChannel");

    private static final String CAUSE = "rdma-sock steers Netty to NIO; \"set netty-nio false\" undoes that";
    private static final String WARNING =
            "rdma-sock: this program insists on a native transport of Netty's, whose connections stay on TCP";
    private static final String STATIC_INITIALIZER = "<clinit>";

    @Override
    @SuppressWarnings("ReferenceEquality")
    public byte @Nullable [] transform(
            @Nullable ClassLoader loader,
            @Nullable String className,
            @Nullable Class<?> redefined,
            @Nullable ProtectionDomain domain,
            byte[] classFile) {
        if (className == null || loader == NettyRewriter.class.getClassLoader()) {
            return null;
        }
        boolean probe = endsWithAny(className, PROBES);
        if (!probe && !endsWithAny(className, CHANNELS)) {
            return null;
        }
        ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
        new ClassReader(classFile).accept(probe ? new Unavailable(writer) : new WarnsOnFirstUse(writer), 0);
        return writer.toByteArray();
    }

    private static boolean endsWithAny(String className, List<String> endings) {
        for (String ending : endings) {
            if (className.endsWith(ending)) {
                return true;
            }
        }
        return false;
    }

    private static final class Unavailable extends ClassVisitor {
        Unavailable(ClassVisitor next) {
            super(Opcodes.ASM9, next);
        }

        @Override
        public @Nullable MethodVisitor visitMethod(
                int access,
                String name,
                String descriptor,
                @Nullable String signature,
                String @Nullable [] exceptions) {
            MethodVisitor method = super.visitMethod(access, name, descriptor, signature, exceptions);
            switch (name + descriptor) {
                case "isAvailable()Z" -> {
                    method.visitCode();
                    method.visitInsn(Opcodes.ICONST_0);
                    method.visitInsn(Opcodes.IRETURN);
                }
                case "unavailabilityCause()Ljava/lang/Throwable;" -> {
                    String type = "java/lang/UnsupportedOperationException";
                    method.visitCode();
                    method.visitTypeInsn(Opcodes.NEW, type);
                    method.visitInsn(Opcodes.DUP);
                    method.visitLdcInsn(CAUSE);
                    method.visitMethodInsn(Opcodes.INVOKESPECIAL, type, "<init>", "(Ljava/lang/String;)V", false);
                    method.visitInsn(Opcodes.ARETURN);
                }
                default -> {
                    return method;
                }
            }
            method.visitMaxs(0, 0);
            method.visitEnd();
            return null;
        }
    }

    /** The warning goes in the static initializer of the channels' base class, which runs once and only on use. */
    private static final class WarnsOnFirstUse extends ClassVisitor {
        private boolean hasInitializer;

        WarnsOnFirstUse(ClassVisitor next) {
            super(Opcodes.ASM9, next);
        }

        @Override
        public MethodVisitor visitMethod(
                int access,
                String name,
                String descriptor,
                @Nullable String signature,
                String @Nullable [] exceptions) {
            MethodVisitor method = super.visitMethod(access, name, descriptor, signature, exceptions);
            if (!name.equals(STATIC_INITIALIZER)) {
                return method;
            }
            hasInitializer = true;
            return new MethodVisitor(Opcodes.ASM9, method) {
                @Override
                public void visitCode() {
                    super.visitCode();
                    visitFieldInsn(Opcodes.GETSTATIC, "java/lang/System", "err", "Ljava/io/PrintStream;");
                    visitLdcInsn(WARNING);
                    visitMethodInsn(
                            Opcodes.INVOKEVIRTUAL, "java/io/PrintStream", "println", "(Ljava/lang/String;)V", false);
                }
            };
        }

        @Override
        public void visitEnd() {
            if (!hasInitializer) {
                MethodVisitor added = visitMethod(Opcodes.ACC_STATIC, STATIC_INITIALIZER, "()V", null, null);
                added.visitCode();
                added.visitInsn(Opcodes.RETURN);
                added.visitMaxs(0, 0);
                added.visitEnd();
            }
            super.visitEnd();
        }
    }
}
