package io.rdmasock.testapps.harness;

import io.rdmasock.testapps.apps.Exchange;
import java.io.IOException;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;

/**
 * Runs an unmodified client and server on TCP and then with the agent, and prints what each achieved. With
 * {@code --verbs}, they run on the software RDMA device.
 */
public final class Demo {
    private static final int GIB_EACH_WAY = 4;
    private static final int GIB_EACH_WAY_ON_VERBS = 1;

    /** One host would otherwise mean shared memory. The device pins nothing, so the user's memlock limit need not count. */
    private static final String VERBS_RULES = """
            connect * * via=rdma mode=require
            bind    * * via=rdma
            set max-pinned 512m
            """;

    private interface TcpCount {
        long bytes() throws IOException;
    }

    private Demo() {}

    public static void main(String[] arguments) throws IOException {
        if (List.of(arguments).contains("--verbs")) {
            showVerbs();
        } else {
            showSharedMemory();
        }
    }

    private static void showSharedMemory() throws IOException {
        try (LocalHost host = new LocalHost()) {
            compare(host, host::loopbackBytes, Jvm.withAgent(Jdk.CURRENT, Jvm.EVERYTHING), GIB_EACH_WAY);
        }
    }

    private static void showVerbs() throws IOException {
        System.out.println("""
                The RDMA device here is software (test-apps/softnic), beneath the agent's ordinary verbs calls.
                It shows which way the bytes go. Its times say nothing about RDMA hardware.
                """);
        try (DeviceHost host = new DeviceHost()) {
            Jvm agent = Jvm.withAgent(Jdk.CURRENT, VERBS_RULES);
            long onTcp = compare(host, host::tcpBytes, agent, GIB_EACH_WAY_ON_VERBS);
            DeviceCounts counts = host.counts();
            System.out.printf(
                    Locale.ROOT,
                    "%nThe software device's own counts:%n  SEND       %,15d bytes%n  RDMA_WRITE %,15d bytes%n"
                            + "With the agent, %.1f%% of the bytes went by verbs, and the rest by TCP.%n",
                    counts.sendBytes(),
                    counts.writeBytes(),
                    100.0 * counts.bytes() / (counts.bytes() + onTcp));
        }
    }

    /** Returns the bytes that TCP carried in the run with the agent. */
    private static long compare(TestHost host, TcpCount tcp, Jvm agent, int gibEachWay) throws IOException {
        System.out.printf(
                "An unmodified Socket client and server: 64-byte round trips, then %d GiB each way, checked.%n",
                gibEachWay);
        System.out.printf(
                "%n%-12s %12s %12s %17s   %s%n", "", "round trip", "bandwidth", "on loopback TCP", "carried by");
        run("plain JVM", host, tcp, Jvm.plain(Jdk.CURRENT), gibEachWay);
        return run("with agent", host, tcp, agent, gibEachWay);
    }

    private static long run(String title, TestHost host, TcpCount tcp, Jvm jvm, long gibEachWay) throws IOException {
        long before = tcp.bytes();
        Child client = Pair.start(
                        host, jvm, Exchange.class, "bytes=" + (gibEachWay << 30), "warmMillis=3000", "rounds=20000")
                .succeed()
                .client();
        long onTcp = tcp.bytes() - before;
        System.out.printf(
                Locale.ROOT,
                "%-12s %9.2f us %7.1f GB/s %13d MiB   %s%n",
                title,
                client.number("roundTripNanos") / 1e3,
                2.0 * client.number("intact") / client.number("exchangeNanos"),
                onTcp >> 20,
                jvm.rules() == null ? "tcp" : carrier(client.report()));
        return onTcp;
    }

    private static String carrier(AgentReport report) {
        String link = Collections.max(List.of("tcp", "shm", "rdma"), Comparator.comparingLong(report::bytes));
        return String.format(Locale.ROOT, "%s (%.1f%% of the bytes)", link, 100 * report.share(link));
    }
}
