package io.rdmasock.agent.build;

import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Handle;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;

/**
 * Replaces one class's lambdas with ordinary classes. The JVM would generate each at its first use, which takes a
 * millisecond and needs the heap. A lambda that needs boxing or is a constructor is left to the JVM.
 *
 * <p>The generated class holds the captured values, and passes them to a static method that is added to the host. So
 * private members stay private.
 */
final class LambdaClasses extends ClassVisitor {
    private static final String INSTANCE = "INSTANCE";
    private static final String FACTORY = "of";
    private static final String OBJECT = "java/lang/Object";

    private final String host;
    private final List<Lambda> lambdas = new ArrayList<>();

    /**
     * @param site takes the captured values, and returns the interface
     * @param erased the interface's method
     */
    private record Lambda(int number, Type site, String method, Type erased, Handle body) {
        List<Type> captured() {
            return List.of(site.getArgumentTypes());
        }

        /** The captured values, and then the arguments of the interface's method. */
        List<Type> arguments() {
            List<Type> all = new ArrayList<>(captured());
            Collections.addAll(all, erased.getArgumentTypes());
            return all;
        }

        List<Type> bodyArguments() {
            List<Type> all = new ArrayList<>(List.of(Type.getArgumentTypes(body.getDesc())));
            if (body.getTag() != Opcodes.H_INVOKESTATIC) {
                all.add(0, Type.getObjectType(body.getOwner()));
            }
            return all;
        }

        String forwarder() {
            return "forward$" + number;
        }

        String forwarderDescriptor() {
            return Type.getMethodDescriptor(erased.getReturnType(), arguments().toArray(Type[]::new));
        }

        boolean needsOnlyCasts() {
            List<Type> given = arguments();
            List<Type> taken = bodyArguments();
            boolean fits = body.getTag() != Opcodes.H_NEWINVOKESPECIAL
                    && isCastable(Type.getReturnType(body.getDesc()), erased.getReturnType());
            for (int i = 0; fits && i < given.size(); i++) {
                fits = isCastable(given.get(i), taken.get(i));
            }
            return fits;
        }
    }

    private LambdaClasses(ClassVisitor next, String host) {
        super(Opcodes.ASM9, next);
        this.host = host;
    }

    /** Returns the changed class and the new ones, by their internal names. */
    static Map<String, byte[]> generate(byte[] classFile) {
        ClassReader reader = new ClassReader(classFile);
        ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
        LambdaClasses visitor = new LambdaClasses(writer, reader.getClassName());
        reader.accept((reader.getAccess() & Opcodes.ACC_INTERFACE) == 0 ? visitor : writer, 0);
        Map<String, byte[]> classes = new LinkedHashMap<>();
        classes.put(visitor.host, writer.toByteArray());
        visitor.lambdas.forEach(lambda -> classes.put(visitor.nameOf(lambda), visitor.classOf(lambda)));
        return classes;
    }

    private static boolean isCastable(Type from, Type to) {
        return from.equals(to) || (from.getSort() >= Type.ARRAY && to.getSort() >= Type.ARRAY);
    }

    private String nameOf(Lambda lambda) {
        return host + "$$Lambda" + lambda.number;
    }

    @Override
    public MethodVisitor visitMethod(
            int access, String name, String descriptor, @Nullable String signature, String @Nullable [] exceptions) {
        return new MethodVisitor(Opcodes.ASM9, super.visitMethod(access, name, descriptor, signature, exceptions)) {
            @Override
            public void visitInvokeDynamicInsn(String method, String site, Handle bootstrap, Object... constants) {
                Lambda lambda = bootstrap.getName().equals("metafactory")
                        ? new Lambda(lambdas.size(), Type.getMethodType(site), method, (Type) constants[0], (Handle)
                                constants[1])
                        : null;
                if (lambda == null || !lambda.needsOnlyCasts()) {
                    super.visitInvokeDynamicInsn(method, site, bootstrap, constants);
                    return;
                }
                lambdas.add(lambda);
                if (lambda.captured().isEmpty()) {
                    visitFieldInsn(
                            Opcodes.GETSTATIC,
                            nameOf(lambda),
                            INSTANCE,
                            lambda.site.getReturnType().getDescriptor());
                } else {
                    visitMethodInsn(Opcodes.INVOKESTATIC, nameOf(lambda), FACTORY, site, false);
                }
            }
        };
    }

    @Override
    public void visitEnd() {
        lambdas.forEach(this::addForwarder);
        super.visitEnd();
    }

    private void addForwarder(Lambda lambda) {
        MethodVisitor code = super.visitMethod(
                Opcodes.ACC_STATIC | Opcodes.ACC_SYNTHETIC,
                lambda.forwarder(),
                lambda.forwarderDescriptor(),
                null,
                null);
        load(code, 0, lambda.arguments(), lambda.bodyArguments());
        Handle body = lambda.body;
        int opcode =
                switch (body.getTag()) {
                    case Opcodes.H_INVOKESTATIC -> Opcodes.INVOKESTATIC;
                    case Opcodes.H_INVOKESPECIAL -> Opcodes.INVOKESPECIAL;
                    case Opcodes.H_INVOKEINTERFACE -> Opcodes.INVOKEINTERFACE;
                    default -> Opcodes.INVOKEVIRTUAL;
                };
        code.visitMethodInsn(opcode, body.getOwner(), body.getName(), body.getDesc(), body.isInterface());
        cast(code, Type.getReturnType(body.getDesc()), lambda.erased.getReturnType());
        finish(code, lambda.erased.getReturnType());
    }

    private byte[] classOf(Lambda lambda) {
        ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
        String[] interfaces = {lambda.site.getReturnType().getInternalName()};
        writer.visit(Opcodes.V17, Opcodes.ACC_FINAL | Opcodes.ACC_SYNTHETIC, nameOf(lambda), null, OBJECT, interfaces);
        addFieldsAndConstructor(writer, lambda);
        addCreation(writer, lambda);

        MethodVisitor code =
                writer.visitMethod(Opcodes.ACC_PUBLIC, lambda.method, lambda.erased.getDescriptor(), null, null);
        for (int i = 0; i < lambda.captured().size(); i++) {
            code.visitVarInsn(Opcodes.ALOAD, 0);
            code.visitFieldInsn(
                    Opcodes.GETFIELD,
                    nameOf(lambda),
                    "captured" + i,
                    lambda.captured().get(i).getDescriptor());
        }
        List<Type> arguments = List.of(lambda.erased.getArgumentTypes());
        load(code, 1, arguments, arguments);
        code.visitMethodInsn(Opcodes.INVOKESTATIC, host, lambda.forwarder(), lambda.forwarderDescriptor(), false);
        finish(code, lambda.erased.getReturnType());
        return writer.toByteArray();
    }

    private static String constructorOf(Lambda lambda) {
        return Type.getMethodDescriptor(Type.VOID_TYPE, lambda.site.getArgumentTypes());
    }

    private void addFieldsAndConstructor(ClassWriter writer, Lambda lambda) {
        MethodVisitor code = writer.visitMethod(Opcodes.ACC_PRIVATE, "<init>", constructorOf(lambda), null, null);
        code.visitVarInsn(Opcodes.ALOAD, 0);
        code.visitMethodInsn(Opcodes.INVOKESPECIAL, OBJECT, "<init>", "()V", false);
        for (int i = 0, slot = 1; i < lambda.captured().size(); i++) {
            Type type = lambda.captured().get(i);
            writer.visitField(
                    Opcodes.ACC_PRIVATE | Opcodes.ACC_FINAL, "captured" + i, type.getDescriptor(), null, null);
            code.visitVarInsn(Opcodes.ALOAD, 0);
            code.visitVarInsn(type.getOpcode(Opcodes.ILOAD), slot);
            code.visitFieldInsn(Opcodes.PUTFIELD, nameOf(lambda), "captured" + i, type.getDescriptor());
            slot += type.getSize();
        }
        finish(code, Type.VOID_TYPE);
    }

    /** A lambda that captures nothing has one instance, so that using it allocates nothing. */
    private void addCreation(ClassWriter writer, Lambda lambda) {
        Type type = lambda.site.getReturnType();
        boolean isConstant = lambda.captured().isEmpty();
        MethodVisitor code = isConstant
                ? writer.visitMethod(Opcodes.ACC_STATIC, "<clinit>", "()V", null, null)
                : writer.visitMethod(Opcodes.ACC_STATIC, FACTORY, lambda.site.getDescriptor(), null, null);
        code.visitTypeInsn(Opcodes.NEW, nameOf(lambda));
        code.visitInsn(Opcodes.DUP);
        load(code, 0, lambda.captured(), lambda.captured());
        code.visitMethodInsn(Opcodes.INVOKESPECIAL, nameOf(lambda), "<init>", constructorOf(lambda), false);
        if (isConstant) {
            writer.visitField(Opcodes.ACC_STATIC | Opcodes.ACC_FINAL, INSTANCE, type.getDescriptor(), null, null);
            code.visitFieldInsn(Opcodes.PUTSTATIC, nameOf(lambda), INSTANCE, type.getDescriptor());
        }
        finish(code, isConstant ? Type.VOID_TYPE : type);
    }

    private static void load(MethodVisitor code, int firstSlot, List<Type> types, List<Type> wanted) {
        for (int i = 0, slot = firstSlot; i < types.size(); i++) {
            code.visitVarInsn(types.get(i).getOpcode(Opcodes.ILOAD), slot);
            cast(code, types.get(i), wanted.get(i));
            slot += types.get(i).getSize();
        }
    }

    private static void cast(MethodVisitor code, Type from, Type to) {
        if (!from.equals(to) && !to.getInternalName().equals(OBJECT)) {
            code.visitTypeInsn(Opcodes.CHECKCAST, to.getInternalName());
        }
    }

    private static void finish(MethodVisitor code, Type result) {
        code.visitInsn(result.getOpcode(Opcodes.IRETURN));
        code.visitMaxs(0, 0);
        code.visitEnd();
    }
}
