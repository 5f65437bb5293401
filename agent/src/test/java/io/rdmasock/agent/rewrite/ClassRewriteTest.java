package io.rdmasock.agent.rewrite;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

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
