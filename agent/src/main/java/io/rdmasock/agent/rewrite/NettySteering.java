package io.rdmasock.agent.rewrite;

import org.jspecify.annotations.Nullable;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Label;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;

/**
 * Steers Netty away from a native transport. Only the answer to "is it available" changes, so a program that insists on
 * that transport still gets it, and a warning.
 */
final class NettySteering {
    private static final String TO_NIO = "rdma-sock steers Netty to NIO; \"set netty-nio false\" undoes that";
    private static final String TO_EPOLL = "rdma-sock steers Netty to epoll; \"set netty-nio false\" undoes that";
    private static final String WARNING =
            "rdma-sock: this program insists on a native transport of Netty's, whose connections stay on TCP";
    private static final String STATIC_INITIALIZER = "<clinit>";

    private NettySteering() {}

    /** Rewrites a class such as {@code IoUring}. With {@code onlyForEpoll}, it tells the truth if Netty has no epoll. */
    static byte[] makeUnavailable(byte[] classFile, String className, boolean onlyForEpoll) {
        ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
        new ClassReader(classFile).accept(new Unavailable(writer, className, onlyForEpoll), 0);
        return writer.toByteArray();
    }

    /** Rewrites the base class of a transport's channels. */
    static byte[] warnOnFirstUse(byte[] classFile) {
        ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
        new ClassReader(classFile).accept(new WarnsOnFirstUse(writer), 0);
        return writer.toByteArray();
    }

    private static final class Unavailable extends ClassVisitor {
        private final String className;
        private final boolean onlyForEpoll;

        Unavailable(ClassVisitor next, String className, boolean onlyForEpoll) {
            super(Opcodes.ASM9, next);
            this.className = className;
            this.onlyForEpoll = onlyForEpoll;
        }

        @Override
        public MethodVisitor visitMethod(
                int access,
                String name,
                String descriptor,
                @Nullable String signature,
                String @Nullable [] exceptions) {
            MethodVisitor method = super.visitMethod(access, name, descriptor, signature, exceptions);
            boolean asksWhether = (name + descriptor).equals("isAvailable()Z");
            if (!asksWhether && !(name + descriptor).equals("unavailabilityCause()Ljava/lang/Throwable;")) {
                return method;
            }
            return new MethodVisitor(Opcodes.ASM9, method) {
                @Override
                public void visitCode() {
                    super.visitCode();
                    answerFirst(method, asksWhether);
                }
            };
        }

        private void answerFirst(MethodVisitor code, boolean asksWhether) {
            Label truth = new Label();
            if (onlyForEpoll) {
                code.visitLdcInsn(Type.getObjectType(className));
                code.visitMethodInsn(
                        Opcodes.INVOKESTATIC, NettyBridge.ENTRY, "hasEpoll", "(Ljava/lang/Class;)J", false);
                code.visitInsn(Opcodes.L2I);
                code.visitJumpInsn(Opcodes.IFEQ, truth);
            }
            if (asksWhether) {
                code.visitInsn(Opcodes.ICONST_0);
                code.visitInsn(Opcodes.IRETURN);
            } else {
                String type = "java/lang/UnsupportedOperationException";
                code.visitTypeInsn(Opcodes.NEW, type);
                code.visitInsn(Opcodes.DUP);
                code.visitLdcInsn(onlyForEpoll ? TO_EPOLL : TO_NIO);
                code.visitMethodInsn(Opcodes.INVOKESPECIAL, type, "<init>", "(Ljava/lang/String;)V", false);
                code.visitInsn(Opcodes.ARETURN);
            }
            code.visitLabel(truth);
            code.visitFrame(Opcodes.F_SAME, 0, null, 0, null);
            // Netty's first instruction may have a frame of its own.
            code.visitInsn(Opcodes.NOP);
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
