package io.rdmasock.testapps.bench;

import static io.rdmasock.testapps.bench.Contenders.OURS;

import io.rdmasock.testapps.harness.Guest;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import io.rdmasock.testapps.harness.Lab;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** The same Java programs on the agent and on the kernel's SMC-R, between two guests booted with LAB_SMC=1. */
final class SmcComparisons {
    private static final String SMC = "kernel SMC-R";

    /**
     * Both sides use only C1, because under emulation C2 would still be compiling during the turns. An IPv6 socket would
     * keep SMC-R on TCP.
     */
    private static final String[] FLAGS = {
        "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Djava.net.preferIPv4Stack=true"
    };

    private static final Programs.Pace PACE = new Programs.Pace(20_000, 1000);
    private static final List<String> ARGUMENTS = List.of("api=CHANNEL", "direct");

    private SmcComparisons() {}

    static List<Comparison> of(Lab lab, Path agentJar) {
        // Between turns the two ends are stopped one after the other, which must not count as a stall.
        Jvm agent = Jvm.withAgent(Jdk.CURRENT, Jvm.REQUIRED)
                .usingAgentJar(agentJar)
                .flags(FLAGS)
                .flags("-Drdmasock.stall-timeout=1h");
        Jvm plain = Jvm.plain(Jdk.CURRENT).flags(FLAGS).under("with-smc");
        Programs ours = new Programs(lab.first, lab.second, agent, agent, "rdma", PACE, ARGUMENTS);
        Programs smc = new Programs(lab.first, lab.second, plain, plain, null, PACE, ARGUMENTS);
        return List.of(
                new Comparison(
                        "smc-bw",
                        "1 MiB writes on Soft-RoCE, C1 only (emulated)",
                        Unit.MEGABYTES_A_SECOND,
                        onRoce(lab.second, ours.bandwidth(OURS, 1e6)),
                        new Rival(onRoce(lab.second, smc.bandwidth(SMC, 1e6)), 1)),
                new Comparison(
                        "smc-lat",
                        "64 B round trip on Soft-RoCE, C1 only (emulated)",
                        Unit.MICROSECONDS,
                        onRoce(lab.second, ours.latency(OURS)),
                        new Rival(onRoce(lab.second, smc.latency(SMC)), 1)));
    }

    private static Candidate onRoce(Guest client, Candidate candidate) {
        return new Candidate(
                candidate.name(),
                () -> new OnRoce(client, candidate.name(), candidate.starter().start()));
    }

    /** Fails a turn whose bytes the RDMA device did not carry. SMC-R falls back to TCP without a word. */
    private record OnRoce(Guest client, String name, Candidate.Meter meter) implements Candidate.Meter {
        private static final double MAX_TCP_SHARE = 0.05;

        @Override
        public Sample take() throws IOException {
            Guest.Packets before = client.packets();
            Sample sample = meter.take();
            Guest.Packets sent = client.packets().since(before);
            if (sent.tcp() >= MAX_TCP_SHARE * sent.roce()) {
                throw new IOException("RoCE did not carry a turn of " + name + ": the client sent " + sent);
            }
            return sample;
        }

        @Override
        public boolean warmUp() throws IOException {
            return meter.warmUp();
        }

        @Override
        public void finish() throws IOException {
            meter.finish();
        }
    }
}
