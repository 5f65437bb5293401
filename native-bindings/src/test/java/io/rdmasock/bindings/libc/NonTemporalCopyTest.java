package io.rdmasock.bindings.libc;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.io.TempDir;

@EnabledOnOs(architectures = "amd64")
class NonTemporalCopyTest {
    @TempDir
    Path folder;

    @Test
    void theBytesAreWhatTheAssemblerMakesOfTheMnemonics() throws Exception {
        // A user's machine may lack binutils; CI may not.
        assumeTrue(System.getenv("CI") != null || Files.exists(Path.of("/usr/bin/as")), "needs binutils");
        String mnemonics = NonTemporalCopy.LISTING
                .lines()
                .map(line -> line.substring(line.indexOf(' ')))
                .collect(Collectors.joining("\n", ".intel_syntax noprefix\n", "\n"));
        Files.writeString(folder.resolve("copy.s"), mnemonics);
        run("as", "--64", "-o", "copy.o", "copy.s");
        run("objcopy", "-O", "binary", "--only-section=.text", "copy.o", "copy.bin");

        assertThat(NonTemporalCopy.machineCode())
                .isNotEmpty()
                .isEqualTo(Files.readAllBytes(folder.resolve("copy.bin")));
    }

    @Test
    void aSystemPropertyTurnsItOff() {
        assertThat(NonTemporalCopy.create()).isNotNull();
        System.setProperty("io.rdmasock.nonTemporalCopy", "false");
        try {
            assertThat(NonTemporalCopy.create()).isNull();
        } finally {
            System.clearProperty("io.rdmasock.nonTemporalCopy");
        }
    }

    private void run(String... command) throws Exception {
        Process process = new ProcessBuilder(command)
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor()).as(output).isZero();
    }
}
