package io.rdmasock.agent.rewrite;

import static org.objectweb.asm.Opcodes.ACC_NATIVE;
import static org.objectweb.asm.Opcodes.ACC_PRIVATE;
import static org.objectweb.asm.Opcodes.ACC_STATIC;
import static org.objectweb.asm.Opcodes.ACC_SYNTHETIC;
import static org.objectweb.asm.Opcodes.ALOAD;
import static org.objectweb.asm.Opcodes.ASM9;
import static org.objectweb.asm.Opcodes.DUP2;
import static org.objectweb.asm.Opcodes.F_SAME1;
import static org.objectweb.asm.Opcodes.I2L;
import static org.objectweb.asm.Opcodes.IFNE;
import static org.objectweb.asm.Opcodes.ILOAD;
import static org.objectweb.asm.Opcodes.INVOKESTATIC;
import static org.objectweb.asm.Opcodes.INVOKEVIRTUAL;
import static org.objectweb.asm.Opcodes.IRETURN;
import static org.objectweb.asm.Opcodes.L2I;
import static org.objectweb.asm.Opcodes.LCMP;
import static org.objectweb.asm.Opcodes.LCONST_0;
import static org.objectweb.asm.Opcodes.LONG;
import static org.objectweb.asm.Opcodes.POP2;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Label;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Type;

/**
 * Rewrites one of Netty's classes. Each call of a hooked native method goes to a wrapper that is added to the class:
 *
 * <pre>
 * long result = before(...);
 * return result != PROCEED ? result : after(..., nativeMethod(...));
 * </pre>
 */
final class NettyCallSites extends ClassVisitor {
    private static final String WRAPPER = "rdmaSock$";
    private static final long PROCEED = Long.MIN_VALUE;
    private static final int PRIVATE_STATIC = ACC_PRIVATE | ACC_STATIC;
    private static final Type CLASS = Type.getType(Class.class);

    private final String className;
    private final String prefix;
    private final List<NettyHookPoint> required;
    private final Map<String, NettyHookPoint> hookPoints = new HashMap<>();

    /** The hooked native methods, by their names and true descriptors. */
    private final Map<String, NettyHookPoint> natives = new LinkedHashMap<>();

    private final Set<String> redirected = new HashSet<>();

    private NettyCallSites(ClassVisitor next, String className, String ending) {
        super(ASM9, next);
        this.className = className;
        prefix = className.substring(0, className.length() - ending.length());
        required = NettyHookPoints.required(ending);
        for (List<NettyHookPoint> points : List.of(required, NettyHookPoints.optional(ending))) {
            for (NettyHookPoint point : points) {
                hookPoints.put(point.method(), point);
            }
        }
    }

    /** @throws IllegalArgumentException if the class's native methods are not the expected ones */
    static byte[] rewrite(byte[] classFile, String className, String ending) {
        ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
        new ClassReader(classFile).accept(new NettyCallSites(writer, className, ending), 0);
        return writer.toByteArray();
    }

    private @Nullable NettyHookPoint hookPointFor(String name, String descriptor) {
        return hookPoints.get(name + descriptor.replace("L" + prefix + "/", "L/"));
    }

    @Override
    public MethodVisitor visitMethod(
            int access, String name, String descriptor, @Nullable String signature, String @Nullable [] exceptions) {
        MethodVisitor method = super.visitMethod(access, name, descriptor, signature, exceptions);
        if ((access & ACC_NATIVE) == 0) {
            return new Redirect(method, (access & ACC_STATIC) != 0);
        }
        NettyHookPoint point = hookPointFor(name, descriptor);
        // A method that is not private may have callers in other classes.
        if (point != null && (access & PRIVATE_STATIC) == PRIVATE_STATIC) {
            natives.put(name + descriptor, point);
        } else if (point != null || !NettyHookPoints.isHarmless(name)) {
            throw new IllegalArgumentException("its native method " + name + descriptor + " is unknown");
        }
        return method;
    }

    private final class Redirect extends MethodVisitor {
        private final boolean isStatic;

        Redirect(MethodVisitor next, boolean isStatic) {
            super(ASM9, next);
            this.isStatic = isStatic;
        }

        @Override
        public void visitMethodInsn(int opcode, String owner, String name, String descriptor, boolean isInterface) {
            if (opcode != INVOKESTATIC || !owner.equals(className) || hookPointFor(name, descriptor) == null) {
                super.visitMethodInsn(opcode, owner, name, descriptor, isInterface);
                return;
            }
            redirected.add(name + descriptor);
            if (isStatic) {
                super.visitLdcInsn(Type.getObjectType(className));
            } else {
                super.visitVarInsn(ALOAD, 0);
                super.visitMethodInsn(INVOKEVIRTUAL, "java/lang/Object", "getClass", "()Ljava/lang/Class;", false);
            }
            super.visitMethodInsn(INVOKESTATIC, className, WRAPPER + name, withCaller(descriptor), false);
        }
    }

    private static String withCaller(String descriptor) {
        return descriptor.replace(")", CLASS.getDescriptor() + ")");
    }

    @Override
    public void visitEnd() {
        for (NettyHookPoint point : required) {
            if (!natives.containsValue(point)) {
                throw new IllegalArgumentException("it lacks the native method " + point.method());
            }
        }
        if (!natives.keySet().containsAll(redirected)) {
            throw new IllegalArgumentException("one of " + redirected + " is not native");
        }
        for (Map.Entry<String, NettyHookPoint> each : natives.entrySet()) {
            int nameEnd = each.getKey().indexOf('(');
            addWrapper(each.getKey().substring(0, nameEnd), each.getKey().substring(nameEnd), each.getValue());
        }
        super.visitField(PRIVATE_STATIC | ACC_SYNTHETIC, NettyHookPoints.MARKER, "Z", null, null)
                .visitEnd();
        super.visitEnd();
    }

    private void addWrapper(String name, String descriptor, NettyHookPoint point) {
        Type[] parameters = Type.getArgumentTypes(withCaller(descriptor));
        Type result = Type.getReturnType(descriptor);
        boolean returnsInt = result.equals(Type.INT_TYPE);
        MethodVisitor code =
                super.visitMethod(PRIVATE_STATIC | ACC_SYNTHETIC, WRAPPER + name, withCaller(descriptor), null, null);
        code.visitCode();
        Label done = new Label();
        if (point.before() != null) {
            callHook(code, point.before(), loadArguments(code, parameters, point.before()));
            code.visitInsn(DUP2);
            code.visitLdcInsn(PROCEED);
            code.visitInsn(LCMP);
            code.visitJumpInsn(IFNE, done);
            code.visitInsn(POP2);
        }
        List<Type> afterTypes =
                point.after() == null ? new ArrayList<>() : loadArguments(code, parameters, point.after());
        for (int i = 0; i < parameters.length - 1; i++) {
            load(code, parameters, i);
        }
        code.visitMethodInsn(INVOKESTATIC, className, name, descriptor, false);
        if (returnsInt) {
            code.visitInsn(I2L);
        } else if (result.equals(Type.VOID_TYPE)) {
            code.visitInsn(LCONST_0);
        }
        if (point.after() != null) {
            afterTypes.add(Type.LONG_TYPE);
            callHook(code, point.after(), afterTypes);
        }
        code.visitLabel(done);
        code.visitFrame(F_SAME1, 0, null, 1, new Object[] {LONG});
        if (returnsInt) {
            code.visitInsn(L2I);
        }
        code.visitInsn(result.getOpcode(IRETURN));
        code.visitMaxs(0, 0);
        code.visitEnd();
    }

    /** Returns the types that the hook declares, in which a class of Netty's is an Object. */
    private List<Type> loadArguments(MethodVisitor code, Type[] parameters, NettyHookPoint.Call call) {
        List<Type> types = new ArrayList<>();
        for (int argument : call.arguments()) {
            int index = argument == NettyHookPoint.CALLER ? parameters.length - 1 : argument;
            load(code, parameters, index);
            boolean isNettys = parameters[index].getDescriptor().startsWith("L" + prefix + "/");
            types.add(isNettys ? Type.getType(Object.class) : parameters[index]);
        }
        return types;
    }

    private static void load(MethodVisitor code, Type[] parameters, int index) {
        int slot = 0;
        for (Type earlier : Arrays.copyOf(parameters, index)) {
            slot += earlier.getSize();
        }
        code.visitVarInsn(parameters[index].getOpcode(ILOAD), slot);
    }

    private static void callHook(MethodVisitor code, NettyHookPoint.Call call, List<Type> types) {
        String descriptor = Type.getMethodDescriptor(Type.LONG_TYPE, types.toArray(new Type[0]));
        code.visitMethodInsn(INVOKESTATIC, NettyBridge.ENTRY, call.hook(), descriptor, false);
    }
}
