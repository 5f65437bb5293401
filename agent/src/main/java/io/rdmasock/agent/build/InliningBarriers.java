package io.rdmasock.agent.build;

import io.rdmasock.core.common.NotInlined;
import io.rdmasock.core.common.StackRoom;
import org.jspecify.annotations.Nullable;
import org.objectweb.asm.AnnotationVisitor;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;

/**
 * Carries {@link NotInlined} out. HotSpot obeys its own annotation for that only in the JDK's classes. But it inlines no
 * method above a certain size, so these methods get that much unreachable code at their end. It also gives
 * {@link StackRoom#require} its large frame, which Java source can't ask for.
 */
final class InliningBarriers extends ClassVisitor {
    /** HotSpot's default FreqInlineSize. */
    private static final int LARGEST_INLINED_BYTES = 325;

    private final boolean isStackRoom;

    private InliningBarriers(ClassWriter writer, String className) {
        super(Opcodes.ASM9, writer);
        isStackRoom = className.equals(Type.getInternalName(StackRoom.class));
    }

    static byte[] addTo(byte[] classFile) {
        ClassWriter writer = new ClassWriter(0);
        ClassReader reader = new ClassReader(classFile);
        reader.accept(new InliningBarriers(writer, reader.getClassName()), 0);
        return writer.toByteArray();
    }

    @Override
    public MethodVisitor visitMethod(
            int access, String name, String descriptor, @Nullable String signature, String @Nullable [] exceptions) {
        int unusedLocals = isStackRoom && name.equals("require") ? StackRoom.BYTES / Long.BYTES : 0;
        return new Padding(super.visitMethod(access, name, descriptor, signature, exceptions), unusedLocals);
    }

    private static final class Padding extends MethodVisitor {
        private final int unusedLocals;
        private boolean isMarked;

        Padding(MethodVisitor next, int unusedLocals) {
            super(Opcodes.ASM9, next);
            this.unusedLocals = unusedLocals;
        }

        @Override
        public AnnotationVisitor visitAnnotation(String descriptor, boolean visible) {
            isMarked |= descriptor.equals(Type.getDescriptor(NotInlined.class));
            return super.visitAnnotation(descriptor, visible);
        }

        @Override
        public void visitMaxs(int maxStack, int maxLocals) {
            if (isMarked) {
                // The verifier checks unreachable code too.
                visitFrame(Opcodes.F_FULL, 0, new Object[0], 1, new Object[] {"java/lang/Throwable"});
                for (int i = 0; i < LARGEST_INLINED_BYTES; i++) {
                    visitInsn(Opcodes.NOP);
                }
                visitInsn(Opcodes.ATHROW);
            }
            super.visitMaxs(isMarked ? Math.max(maxStack, 1) : maxStack, maxLocals + unusedLocals);
        }
    }
}
