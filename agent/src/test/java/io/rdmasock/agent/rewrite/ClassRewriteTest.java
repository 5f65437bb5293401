package io.rdmasock.agent.rewrite;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;

class ClassRewriteTest {
    private static final Map<String, List<HookPoint>> SITES =
            HookPoints.forJdk(Runtime.version().feature());

    private static byte[] jdkClass(String name) throws IOException {
        try (InputStream in = Object.class.getModule().getResourceAsStream(HookPoints.PACKAGE + name + ".class")) {
            return in.readAllBytes();
        }
    }

    private static Set<String> bridge() throws IOException {
        return Bridge.methodsOf(Files.readAllBytes(Path.of("target/bridge-classes/sun/nio/ch/RdmaSockBridge.class")));
    }

    @Test
    void everySiteIsFoundInThisJdk() throws IOException {
        for (String name : SITES.keySet()) {
            byte[] rewritten = ClassRewrite.apply(jdkClass(name), SITES.get(name), bridge());
            assertThat(new String(rewritten, ISO_8859_1)).as(name).contains("RdmaSockBridge");
        }
    }

    @Test
    void aClassOfAVersionThatAsmDoesNotKnowIsRewrittenAndKeepsItsVersion() throws IOException {
        int lowByteOfVersion = 7;
        byte[] original = jdkClass("NioSocketImpl");
        byte[] expected = ClassRewrite.apply(original, SITES.get("NioSocketImpl"), bridge());
        original[lowByteOfVersion] = 120;
        expected[lowByteOfVersion] = 120;

        assertThat(ClassRewrite.apply(original, SITES.get("NioSocketImpl"), bridge()))
                .isEqualTo(expected);
    }

    /** JDK 27's poller makes the same calls as this JDK's selector. */
    @Test
    void aPollerThatClosesItsEpollSetTellsTheAgent() throws IOException {
        byte[] rewritten = ClassRewrite.apply(
                jdkClass("EPollSelectorImpl"), HookPoints.forJdk(27).get("EPollPoller"), bridge());

        List<String> owners = new ArrayList<>();
        MethodVisitor calls = new MethodVisitor(Opcodes.ASM9) {
            @Override
            public void visitMethodInsn(int opcode, String owner, String name, String descriptor, boolean isInterface) {
                if (name.equals("closeIntFD")) {
                    owners.add(owner);
                }
            }
        };
        ClassVisitor methods = new ClassVisitor(Opcodes.ASM9) {
            @Override
            public MethodVisitor visitMethod(
                    int access, String name, String descriptor, String signature, String[] thrown) {
                return calls;
            }
        };
        new ClassReader(rewritten).accept(methods, 0);
        assertThat(owners).containsOnly("sun/nio/ch/RdmaSockBridge");
    }

    @Test
    void aMissingSiteIsNamed() {
        assertThatThrownBy(() ->
                        ClassRewrite.apply(jdkClass("SelChImpl"), List.of(HookPoint.replace("Net.gone")), bridge()))
                .hasMessage("it has no Net.gone");
    }

    @Test
    void aCallWhoseFormHasDriftedIsNamed() {
        assertThatThrownBy(() -> ClassRewrite.apply(jdkClass("SelChImpl"), SITES.get("SelChImpl"), Set.of()))
                .hasMessage("its poll has the unknown form (Ljava/io/FileDescriptor;IJ)I");
    }
}
