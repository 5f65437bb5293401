package io.rdmasock.testapps.faults;

import io.rdmasock.testapps.apps.faults.Faults;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.Handle;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;

/** Calls {@link Faults} at a class's allocations, bulk copies, method entries and calls to the C library. */
final class FaultPoints extends ClassVisitor {
    private static final String CORE = "io/rdmasock/core/";
    private static final String AGENT = "io/rdmasock/agent/";
    private static final String BINDINGS = "io/rdmasock/bindings/";
    private static final String FAULTS = Type.getInternalName(Faults.class);

    private static final Set<String> ALLOCATING_BUFFER_METHODS =
            Set.of("allocate", "allocateDirect", "wrap", "slice", "duplicate", "asReadOnlyBuffer");
    private static final Set<String> ALLOCATING_UTIL_METHODS =
            Set.of("copyOf", "copyOfRange", "iterator", "toArray", "put", "putIfAbsent", "computeIfAbsent");

    private static final AtomicInteger methods = new AtomicInteger();

    private final boolean inCore;

    FaultPoints(ClassVisitor next, String className) {
        super(Opcodes.ASM9, next);
        inCore = className.startsWith(CORE);
    }

    static boolean isInProduct(String className) {
        // The classes that the C library's binder generates have a loader of their own, and no code of the product's.
        return (className.startsWith(CORE) || className.startsWith(AGENT) || className.startsWith(BINDINGS))
                && !className.contains("$jnr$");
    }

    @Override
    public MethodVisitor visitMethod(int access, String name, String descriptor, String signature, String[] thrown) {
        MethodVisitor next = super.visitMethod(access, name, descriptor, signature, thrown);
        return name.equals("<clinit>") ? next : new InMethod(next);
    }

    private static boolean allocates(String owner, String name) {
        return (owner.equals("java/nio/ByteBuffer") && ALLOCATING_BUFFER_METHODS.contains(name))
                || (owner.startsWith("java/util/") && ALLOCATING_UTIL_METHODS.contains(name));
    }

    private static boolean copies(String owner, String name, String descriptor) {
        String parameters = descriptor.substring(0, descriptor.indexOf(')'));
        return owner.endsWith("ByteBuffer")
                && (name.equals("get") || name.equals("put"))
                && (parameters.contains("[B") || parameters.contains("ByteBuffer"));
    }

    private final class InMethod extends MethodVisitor {
        InMethod(MethodVisitor next) {
            super(Opcodes.ASM9, next);
        }

        private void call(String hook) {
            super.visitMethodInsn(Opcodes.INVOKESTATIC, FAULTS, hook, "()V", false);
        }

        @Override
        public void visitCode() {
            super.visitCode();
            if (inCore) {
                super.visitLdcInsn(methods.getAndIncrement());
                super.visitMethodInsn(Opcodes.INVOKESTATIC, FAULTS, "onEntry", "(I)V", false);
            }
        }

        @Override
        public void visitTypeInsn(int opcode, String type) {
            // The hook follows the instruction, since stack map frames name a NEW by its offset.
            super.visitTypeInsn(opcode, type);
            if (opcode == Opcodes.NEW || opcode == Opcodes.ANEWARRAY) {
                call("beforeAllocation");
            }
        }

        @Override
        public void visitIntInsn(int opcode, int operand) {
            if (opcode == Opcodes.NEWARRAY) {
                call("beforeAllocation");
            }
            super.visitIntInsn(opcode, operand);
        }

        @Override
        public void visitMultiANewArrayInsn(String descriptor, int dimensions) {
            call("beforeAllocation");
            super.visitMultiANewArrayInsn(descriptor, dimensions);
        }

        @Override
        public void visitInvokeDynamicInsn(String name, String descriptor, Handle bootstrap, Object... arguments) {
            boolean makesObject = Type.getReturnType(descriptor).getSort() == Type.OBJECT;
            if (makesObject && Type.getArgumentCount(descriptor) > 0) {
                call("beforeAllocation");
            }
            super.visitInvokeDynamicInsn(name, descriptor, bootstrap, arguments);
        }

        @Override
        public void visitMethodInsn(int opcode, String owner, String name, String descriptor, boolean onInterface) {
            if (copies(owner, name, descriptor)) {
                call("beforeCopy");
            } else if (allocates(owner, name)) {
                call("beforeAllocation");
            } else if (opcode == Opcodes.INVOKEINTERFACE && owner.startsWith(BINDINGS)) {
                // The bindings declare C functions as the methods of interfaces.
                call("beforeNativeCall");
            }
            super.visitMethodInsn(opcode, owner, name, descriptor, onInterface);
        }
    }
}
