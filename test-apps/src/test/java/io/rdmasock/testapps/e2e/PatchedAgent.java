package io.rdmasock.testapps.e2e;

import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import io.rdmasock.testapps.harness.Project;
import io.rdmasock.testapps.harness.TestHost;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.FieldInsnNode;
import org.objectweb.asm.tree.FieldNode;
import org.objectweb.asm.tree.FrameNode;
import org.objectweb.asm.tree.InsnList;
import org.objectweb.asm.tree.InsnNode;
import org.objectweb.asm.tree.JumpInsnNode;
import org.objectweb.asm.tree.LabelNode;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.TypeInsnNode;

/** A copy of the agent's jar, into which a test can put faults. */
record PatchedAgent(Path jar) {
    private interface Patch {
        /** Returns whether it changed the method. */
        boolean apply(ClassNode owner, MethodNode method);
    }

    static PatchedAgent copy(TestHost host) throws IOException {
        return new PatchedAgent(
                Files.copy(Project.AGENT, host.newFolder("agent").resolve("agent.jar")));
    }

    Jvm jvm(Jdk jdk, String rules) throws IOException {
        Path file = Files.writeString(jar.resolveSibling("rules.conf"), rules);
        return Jvm.plain(jdk).flags("-javaagent:" + jar + "=" + file, "-Drdmasock.report=" + Jvm.REPORT);
    }

    /** Makes the bridge's methods of this name go straight to the kernel, while every hook point is still found. */
    PatchedAgent bypass(String bridgeMethod) throws IOException {
        return patch("RdmaSockBridge", bridgeMethod, (owner, method) -> {
            boolean changed = false;
            for (AbstractInsnNode step : method.instructions.toArray()) {
                if ((step instanceof MethodInsnNode call && call.desc.endsWith(")Lsun/nio/ch/RdmaSockSocket;"))
                        || (step instanceof FieldInsnNode field && field.desc.equals("Lsun/nio/ch/RdmaSockHooks;"))) {
                    InsnList toNull = new InsnList();
                    toNull.add(new InsnNode(Opcodes.POP));
                    toNull.add(new InsnNode(Opcodes.ACONST_NULL));
                    method.instructions.insert(step, toNull);
                    changed = true;
                }
            }
            return changed;
        });
    }

    /** Makes the agent speak the next version of the protocol. The compiler has put the version, 3, into each use. */
    PatchedAgent ofNextVersion() throws IOException {
        Patch raise = (owner, method) -> {
            boolean changed = false;
            for (AbstractInsnNode step : method.instructions.toArray()) {
                if (step.getOpcode() == Opcodes.ICONST_3) {
                    method.instructions.set(step, new InsnNode(Opcodes.ICONST_4));
                    changed = true;
                }
            }
            return changed;
        };
        return patch("Offer", "encode", raise).patch("Offer", "checked", raise).patch("Answer", "withVerdict", raise);
    }

    /** Makes the first call of a method throw an OutOfMemoryError. The class is given without its package. */
    PatchedAgent failOnce(String className, String methodName) throws IOException {
        return patch(className, methodName, (owner, method) -> {
            String flag = "hasFailed" + owner.fields.size();
            String error = "java/lang/OutOfMemoryError";
            owner.fields.add(new FieldNode(Opcodes.ACC_STATIC | Opcodes.ACC_VOLATILE, flag, "Z", null, null));
            LabelNode proceed = new LabelNode();
            InsnList code = new InsnList();
            code.add(new FieldInsnNode(Opcodes.GETSTATIC, owner.name, flag, "Z"));
            code.add(new JumpInsnNode(Opcodes.IFNE, proceed));
            code.add(new InsnNode(Opcodes.ICONST_1));
            code.add(new FieldInsnNode(Opcodes.PUTSTATIC, owner.name, flag, "Z"));
            code.add(new TypeInsnNode(Opcodes.NEW, error));
            code.add(new InsnNode(Opcodes.DUP));
            code.add(new MethodInsnNode(Opcodes.INVOKESPECIAL, error, "<init>", "()V"));
            code.add(new InsnNode(Opcodes.ATHROW));
            code.add(proceed);
            code.add(new FrameNode(Opcodes.F_SAME, 0, null, 0, null));
            code.add(new InsnNode(Opcodes.NOP));
            method.instructions.insert(code);
            return true;
        });
    }

    /** Changes a string in a class's initialiser, such as the name of an enum's constant. */
    PatchedAgent replaceText(String className, String text, String replacement) throws IOException {
        return patch(className, "<clinit>", (owner, method) -> {
            for (AbstractInsnNode step : method.instructions) {
                if (step instanceof LdcInsnNode constant && text.equals(constant.cst)) {
                    constant.cst = replacement;
                    return true;
                }
            }
            return false;
        });
    }

    private PatchedAgent patch(String className, String methodName, Patch patch) throws IOException {
        try (FileSystem zip = FileSystems.newFileSystem(jar);
                Stream<Path> files = Files.walk(zip.getPath("impl"))) {
            Path file = files.filter(each -> each.endsWith(className + ".class"))
                    .filter(each -> each.startsWith("impl/io/rdmasock") || each.startsWith("impl/bridge"))
                    .findFirst()
                    .orElseThrow();
            ClassNode owner = new ClassNode();
            new ClassReader(Files.readAllBytes(file)).accept(owner, 0);
            boolean changed = false;
            for (MethodNode method : owner.methods) {
                changed |= method.name.equals(methodName) && patch.apply(owner, method);
            }
            if (!changed) {
                throw new IllegalArgumentException("nothing to patch in " + className + "." + methodName);
            }
            ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
            owner.accept(writer);
            Files.write(file, writer.toByteArray());
        }
        return this;
    }
}
