package io.rdmasock.agent.build;

import io.rdmasock.bindings.libc.Functions;
import io.rdmasock.bindings.libc.Libraries;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.commons.GeneratorAdapter;
import org.objectweb.asm.commons.Method;

/**
 * Generates the stubs of a jnr-ffi interface, and has its call of {@link Libraries#load} return them. jnr-ffi would do so in
 * each JVM, which takes as long as all else before a first link.
 */
final class LibraryStubs extends ClassVisitor {
    private static final String LIBRARIES = Type.getInternalName(Libraries.class);
    private static final String FUNCTIONS = Type.getInternalName(Functions.class);
    private static final Type STRING = Type.getType(String.class);
    private static final Method CONSTRUCTOR = new Method("<init>", "(Ljava/lang/String;)V");
    private static final Method CALL = new Method("call", "(JJJJJJJ)J");
    private static final int MAX_ARGUMENTS = 6;
    private static final Set<Type> WORDS = Set.of(Type.BYTE_TYPE, Type.INT_TYPE, Type.LONG_TYPE);

    private final String name;
    private final Type stubs;
    private final List<Method> functions = new ArrayList<>();
    private @Nullable Method load;

    private LibraryStubs(ClassWriter writer, String name) {
        super(Opcodes.ASM9, writer);
        this.name = name;
        stubs = Type.getObjectType(name + "Stubs");
    }

    /** Returns the changed interface and its stubs by their internal names, or nothing for any other class. */
    static Map<String, byte[]> generate(byte[] classFile) {
        ClassReader reader = new ClassReader(classFile);
        if ((reader.getAccess() & Opcodes.ACC_INTERFACE) == 0) {
            return Map.of();
        }
        ClassWriter writer = new ClassWriter(0);
        LibraryStubs visitor = new LibraryStubs(writer, reader.getClassName());
        reader.accept(visitor, 0);
        Map<String, byte[]> classes = new LinkedHashMap<>();
        if (visitor.load != null) {
            classes.put(visitor.name, writer.toByteArray());
            classes.put(visitor.stubs.getInternalName(), visitor.writeStubs(visitor.load));
        }
        return classes;
    }

    @Override
    public MethodVisitor visitMethod(
            int access, String method, String descriptor, @Nullable String signature, String @Nullable [] exceptions) {
        if ((access & Opcodes.ACC_ABSTRACT) != 0) {
            functions.add(new Method(method, descriptor));
        }
        return new MethodVisitor(api, super.visitMethod(access, method, descriptor, signature, exceptions)) {
            @Override
            public void visitMethodInsn(int opcode, String owner, String called, String form, boolean isInterface) {
                boolean loads = owner.equals(LIBRARIES);
                load = loads ? new Method(called, form) : load;
                super.visitMethodInsn(opcode, loads ? stubs.getInternalName() : owner, called, form, isInterface);
            }
        };
    }

    private byte[] writeStubs(Method factory) {
        ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
        writer.visit(
                Opcodes.V17,
                Opcodes.ACC_FINAL | Opcodes.ACC_SUPER,
                stubs.getInternalName(),
                null,
                FUNCTIONS,
                new String[] {name});

        GeneratorAdapter code = begin(writer, Opcodes.ACC_PRIVATE, CONSTRUCTOR);
        code.loadThis();
        code.loadArg(0);
        code.push(String.join(" ", functions.stream().map(Method::getName).toList()));
        code.invokeConstructor(
                Type.getObjectType(FUNCTIONS), new Method("<init>", Type.VOID_TYPE, new Type[] {STRING, STRING}));
        end(code);

        code = begin(writer, Opcodes.ACC_STATIC, factory);
        code.newInstance(stubs);
        code.dup();
        code.loadArg(1);
        code.invokeConstructor(stubs, CONSTRUCTOR);
        end(code);

        for (int i = 0; i < functions.size(); i++) {
            writeStub(begin(writer, Opcodes.ACC_PUBLIC, functions.get(i)), i);
        }
        return writer.toByteArray();
    }

    private void writeStub(GeneratorAdapter code, int index) {
        Type[] arguments = code.getArgumentTypes();
        if (arguments.length > MAX_ARGUMENTS || !WORDS.containsAll(List.of(arguments))) {
            throw new IllegalArgumentException(code.getName() + " takes more or other than six integers");
        }
        code.loadThis();
        code.push(index);
        code.invokeVirtual(stubs, new Method("addressOf", "(I)J"));
        for (int i = 0; i < MAX_ARGUMENTS; i++) {
            if (i < arguments.length) {
                code.loadArg(i);
                code.cast(arguments[i], Type.LONG_TYPE);
            } else {
                code.push(0L);
            }
        }
        code.invokeStatic(stubs, CALL);
        Type result = code.getReturnType();
        if (result.equals(STRING)) {
            code.invokeStatic(stubs, new Method("text", STRING, new Type[] {Type.LONG_TYPE}));
        } else if (!result.equals(Type.VOID_TYPE)) {
            code.cast(Type.LONG_TYPE, result);
        }
        end(code);
    }

    private static GeneratorAdapter begin(ClassWriter writer, int access, Method method) {
        return new GeneratorAdapter(access, method, null, null, writer);
    }

    private static void end(GeneratorAdapter code) {
        code.returnValue();
        code.endMethod();
    }
}
