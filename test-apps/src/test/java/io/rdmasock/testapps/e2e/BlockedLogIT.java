package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import io.rdmasock.testapps.harness.Pair;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** A log that takes no line holds up neither start-up, streams, commands nor exit. */
class BlockedLogIT extends OnHost {
    /** Fills a pipe that nobody reads, and runs the JVM with that as its standard error. */
    private static final String WITH_FULL_STDERR =
            "mkfifo pipe; exec 3<>pipe; dd if=/dev/zero of=pipe bs=4096 count=1024 oflag=nonblock; exec \"$@\" 2>&3 3>&-";

    @Test
    void nothingWaitsForStandardErrorOrForALogFile() throws IOException {
        Path file = host.newFolder("log").resolve("pipe");
        host.shell("mkfifo '" + file + "'");
        Jvm talkative = AGENT.flags("-Drdmasock.log-level=debug");
        Flow flow = Flow.start(
                new Pair.Side(host, talkative.under("bash", "-c", WITH_FULL_STDERR, "bash")),
                new Pair.Side(host, talkative.flags("-Drdmasock.log=" + file)));
        flow.goesOnBySharedMemory(host);
        for (Child end : flow.pair().both()) {
            new Commands(host, Jdk.CURRENT).start("off", "" + end.pid()).succeed();
        }
        flow.goesOn();
        Child reader = host.start("bash", "-c", "exec cat <>'" + file + "'");
        reader.awaitThat("got the lines that waited", () -> reader.out().contains("switched off"));
        assertThat(reader.out()).containsSubsequence("version ", "has moved to shm", "switched off");
        flow.endsIntact();
    }
}
