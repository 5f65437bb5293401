package io.rdmasock.agent.build;

import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.Label;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;

/** What the JVM may have to resolve while it runs the code of one class. */
final class References extends MethodVisitor {
    /** Internal names. Arrays are among them, in the form of a descriptor. */
    final Set<String> classes = new LinkedHashSet<>();

    final Set<String> strings = new LinkedHashSet<>();

    References(byte[] classFile) {
        super(Opcodes.ASM9);
        ClassReader reader = new ClassReader(classFile);
        classes.add(reader.getSuperName());
        Collections.addAll(classes, reader.getInterfaces());
        reader.accept(
                new ClassVisitor(Opcodes.ASM9) {
                    /** The JVM loads this class when a private member of a nested class is first used. */
                    @Override
                    public void visitNestHost(String nestHost) {
                        classes.add(nestHost);
                    }

                    @Override
                    public MethodVisitor visitMethod(
                            int access,
                            String name,
                            String descriptor,
                            @Nullable String signature,
                            String @Nullable [] exceptions) {
                        return References.this;
                    }
                },
                ClassReader.SKIP_DEBUG);
    }

    @Override
    public void visitTypeInsn(int opcode, String type) {
        classes.add(type);
    }

    @Override
    public void visitFieldInsn(int opcode, String owner, String name, String descriptor) {
        classes.add(owner);
    }

    @Override
    public void visitMethodInsn(int opcode, String owner, String name, String descriptor, boolean isInterface) {
        classes.add(owner);
    }

    @Override
    public void visitTryCatchBlock(Label start, Label end, Label handler, @Nullable String type) {
        if (type != null) {
            classes.add(type);
        }
    }

    @Override
    public void visitLdcInsn(Object value) {
        if (value instanceof String text) {
            strings.add(text);
        } else if (value instanceof Type type) {
            classes.add(type.getInternalName());
        }
    }
}
