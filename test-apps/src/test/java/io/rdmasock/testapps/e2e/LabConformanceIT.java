package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertAll;

import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.Guest;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Lab;
import java.io.IOException;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * The scenarios mostly wait, so all runs go side by side and share one transcript of plain TCP. Emulated AArch64 tests
 * the calling convention, constants and struct layouts, but not weak memory ordering.
 */
@Tag("full")
class LabConformanceIT extends InLab {
    @Test
    void roceIwarpAndAarch64ShowWhatTcpShows() throws IOException {
        Child onTcp = LabConformance.onTcp(lab.first, jvm(Jdk.CURRENT, LabConformance.VERBS));
        Child onVerbs = LabConformance.onVerbs(lab.second, 0, jvm(Jdk.CURRENT, LabConformance.VERBS));
        lab.first.addDevice("siw", 1);
        Child onIwarp = LabConformance.onIwarp(lab.first, 1, jvm(Jdk.CURRENT, LabConformance.IWARP));
        try (Lab arm = Lab.aarch64()) {
            Child armShm = LabConformance.onShm(arm.first, jvm(Lab.AARCH64_JDK, LabConformance.SHM));
            Child armVerbs = LabConformance.onVerbs(arm.second, 0, jvm(Lab.AARCH64_JDK, LabConformance.VERBS));
            assertAll(
                    () -> assertConforms("verbs on x86-64", onVerbs, "rdma", onTcp),
                    () -> assertConforms("iWARP on x86-64", onIwarp, "rdma", onTcp),
                    () -> assertThat(onIwarp.report().bytes("rdma"))
                            .as("bytes on iWARP, beside those of the run whose scenarios check their own")
                            .isGreaterThan(onVerbs.report().bytes("rdma") * 3 / 4),
                    () -> assertConforms("shm on AArch64", armShm, "shm", onTcp),
                    () -> assertConforms("verbs on AArch64", armVerbs, "rdma", onTcp));
            for (Guest guest : arm.both()) {
                guest.endChildren();
                assertThat(guest.shell("uname -m").strip()).isEqualTo("aarch64");
                assertThat(guest.notReadyCount())
                        .as("receiver-not-ready errors")
                        .isZero();
            }
        } finally {
            lab.first.endChildren();
            lab.first.removeDevice("siw1");
        }
    }

    private static void assertConforms(String name, Child linked, String link, Child onTcp) throws IOException {
        LabConformance.awaitEnd(onTcp);
        LabConformance.awaitEnd(linked);
        assertAll(name, () -> Transcripts.assertSame(linked, onTcp), () -> Transcripts.assertStayedOn(link, linked));
    }
}
