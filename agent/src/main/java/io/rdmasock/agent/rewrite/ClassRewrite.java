package io.rdmasock.agent.rewrite;

import static java.util.Objects.requireNonNull;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Label;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;

/** Puts the bridge's calls into one JDK class. It adds no member, so a class that is loaded already can take it. */
final class ClassRewrite extends ClassVisitor {
    private static final String BRIDGE = Sites.PACKAGE + "RdmaSockBridge";
    private static final Long PROCEED = Long.MIN_VALUE;
    /** The most that any site adds to a method's operand stack, beyond the method's own arguments. */
    private static final int EXTRA_STACK = 6;

    private final String className;
    private final List<Site> sites;
    private final Set<String> bridgeMethods;
    private final boolean[] found;
    /** Names and descriptors. The socket classes inherit their descriptor. */
    private final Set<String> fields = new HashSet<>(Set.of(Site.FD.field() + Site.FD.descriptor()));

    private ClassRewrite(ClassWriter writer, String className, List<Site> sites, Set<String> bridgeMethods) {
        super(Opcodes.ASM9, writer);
        this.className = className;
        this.sites = sites;
        this.bridgeMethods = bridgeMethods;
        found = new boolean[sites.size()];
    }

    /**
     * Returns the new class file.
     *
     * @param bridgeMethods each one's name and descriptor
     * @throws IllegalStateException if the class is not as expected
     */
    static byte[] apply(byte[] classFile, List<Site> sites, Set<String> bridgeMethods) {
        ClassReader reader = new ClassReader(classFile);
        ClassWriter writer = new ClassWriter(reader, 0);
        ClassRewrite rewrite = new ClassRewrite(writer, reader.getClassName(), sites, bridgeMethods);
        reader.accept(rewrite, 0);
        for (int i = 0; i < sites.size(); i++) {
            if (!rewrite.found[i]) {
                throw new IllegalStateException(
                        "it has no " + sites.get(i).anchors().get(0));
            }
        }
        return writer.toByteArray();
    }

    @Override
    public org.objectweb.asm.FieldVisitor visitField(
            int access, String name, String descriptor, @Nullable String signature, @Nullable Object value) {
        fields.add(name + descriptor);
        return super.visitField(access, name, descriptor, signature, value);
    }

    @Override
    public MethodVisitor visitMethod(
            int access, String name, String descriptor, @Nullable String signature, String @Nullable [] exceptions) {
        return new MethodRewrite(
                super.visitMethod(access, name, descriptor, signature, exceptions), access, name, descriptor);
    }

    private @Nullable Site take(String anchor) {
        for (int i = 0; i < sites.size(); i++) {
            if (sites.get(i).anchors().contains(anchor)) {
                found[i] = true;
                return sites.get(i);
            }
        }
        return null;
    }

    private final class MethodRewrite extends MethodVisitor {
        private final boolean isStatic;
        private final String descriptor;
        private final @Nullable Site ofMethod;

        MethodRewrite(MethodVisitor next, int access, String name, String descriptor) {
            super(Opcodes.ASM9, next);
            this.descriptor = descriptor;
            isStatic = (access & Opcodes.ACC_STATIC) != 0;
            Site byName = take(name);
            ofMethod = byName != null ? byName : take(name + descriptor);
        }

        @Override
        public void visitCode() {
            super.visitCode();
            if (ofMethod != null && ofMethod.kind() == Site.Kind.AHEAD_OF_METHOD) {
                runAhead(ofMethod);
            }
        }

        private void runAhead(Site site) {
            StringBuilder parameters = new StringBuilder(pushContext(site));
            int slot = 1;
            for (Type argument : Type.getArgumentTypes(descriptor)) {
                super.visitVarInsn(argument.getOpcode(Opcodes.ILOAD), slot);
                slot += argument.getSize();
                parameters.append(argument.getDescriptor());
            }
            callBridge(requireNonNull(site.bridgeMethod()), "(" + parameters + ")J");
            Label proceed = new Label();
            super.visitInsn(Opcodes.DUP2);
            super.visitLdcInsn(PROCEED);
            super.visitInsn(Opcodes.LCMP);
            super.visitJumpInsn(Opcodes.IFEQ, proceed);
            switch (Type.getReturnType(descriptor).getSort()) {
                case Type.INT -> {
                    super.visitInsn(Opcodes.L2I);
                    super.visitInsn(Opcodes.IRETURN);
                }
                case Type.VOID -> {
                    super.visitInsn(Opcodes.POP2);
                    super.visitInsn(Opcodes.RETURN);
                }
                case Type.LONG -> super.visitInsn(Opcodes.LRETURN);
                default ->
                    throw new IllegalStateException("its " + site.anchors().get(0) + " returns no count");
            }
            super.visitLabel(proceed);
            super.visitFrame(Opcodes.F_SAME1, 0, null, 1, new Object[] {Opcodes.LONG});
            super.visitInsn(Opcodes.POP2);
        }

        @Override
        public void visitInsn(int opcode) {
            if (opcode == Opcodes.RETURN && ofMethod != null && ofMethod.kind() == Site.Kind.AT_RETURN) {
                tell(ofMethod);
            }
            super.visitInsn(opcode);
        }

        @Override
        public void visitMethodInsn(int opcode, String owner, String name, String called, boolean isInterface) {
            Site site =
                    owner.startsWith(Sites.PACKAGE) ? take(owner.substring(Sites.PACKAGE.length()) + "." + name) : null;
            if (site != null && site.kind() == Site.Kind.REPLACE_CALL) {
                String receiver = opcode == Opcodes.INVOKESTATIC ? "" : "L" + owner + ";";
                int end = called.indexOf(')');
                callBridge(name, "(" + receiver + called.substring(1, end) + pushContext(site) + called.substring(end));
                return;
            }
            if (site != null && site.kind() == Site.Kind.BEFORE_CALL) {
                tell(site);
            }
            super.visitMethodInsn(opcode, owner, name, called, isInterface);
            if (site != null && site.kind() == Site.Kind.AFTER_CALL) {
                tell(site);
            }
        }

        private void tell(Site site) {
            callBridge(requireNonNull(site.bridgeMethod()), "(" + pushContext(site) + ")V");
        }

        /** Returns the descriptor of what it pushed. */
        private String pushContext(Site site) {
            StringBuilder descriptors = new StringBuilder();
            for (Site.Context context : site.context()) {
                descriptors.append(push(site, context));
            }
            return descriptors.toString();
        }

        private String push(Site site, Site.Context context) {
            if (isStatic) {
                throw new IllegalStateException("it calls " + site.anchors().get(0) + " from a static method");
            }
            super.visitVarInsn(Opcodes.ALOAD, 0);
            if (context.descriptor().isEmpty()) {
                return "L" + className + ";";
            }
            if (!fields.contains(context.field() + context.descriptor())) {
                throw new IllegalStateException("it has no field " + context.field());
            }
            super.visitFieldInsn(Opcodes.GETFIELD, className, context.field(), context.descriptor());
            return context.descriptor();
        }

        /** The JVM does not verify its own classes, so a call that can't link would fail only when it is reached. */
        private void callBridge(String name, String called) {
            if (!bridgeMethods.contains(name + called)) {
                throw new IllegalStateException("its " + name + " has the unknown form " + called);
            }
            super.visitMethodInsn(Opcodes.INVOKESTATIC, BRIDGE, name, called, false);
        }

        @Override
        public void visitMaxs(int maxStack, int maxLocals) {
            int arguments = Type.getArgumentsAndReturnSizes(descriptor) >> 2;
            super.visitMaxs(maxStack + EXTRA_STACK + (ofMethod == null ? 0 : arguments), maxLocals);
        }
    }
}
