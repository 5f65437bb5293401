package io.rdmasock.testapps.harness;

import io.rdmasock.testapps.apps.Exchange;
import java.io.IOException;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;

/** Runs an unmodified client and server on TCP and then with the agent, and prints what each achieved. */
public final class Demo {
    private static final long BYTES_EACH_WAY = 4L << 30;

    private Demo() {}

    public static void main(String[] arguments) throws IOException {
        System.out.println(
                "An unmodified Socket client and server: 64-byte round trips, then 4 GiB each way, checked.");
        System.out.printf(
                "%n%-12s %12s %12s %17s   %s%n", "", "round trip", "bandwidth", "on loopback TCP", "carried by");
        run("plain JVM", Jvm.plain(Jdk.CURRENT));
        run("with agent", Jvm.withAgent(Jdk.CURRENT, Jvm.EVERYTHING));
    }

    private static void run(String title, Jvm jvm) throws IOException {
        try (LocalHost host = new LocalHost()) {
            long before = host.loopbackBytes();
            Child client = Pair.start(
                            host, jvm, Exchange.class, "bytes=" + BYTES_EACH_WAY, "warmMillis=3000", "rounds=20000")
                    .succeed()
                    .client();
            System.out.printf(
                    Locale.ROOT,
                    "%-12s %9.2f us %7.1f GB/s %13d MiB   %s%n",
                    title,
                    client.number("roundTripNanos") / 1e3,
                    2.0 * client.number("intact") / client.number("exchangeNanos"),
                    (host.loopbackBytes() - before) >> 20,
                    jvm.rules() == null ? "tcp" : carrier(client.report()));
        }
    }

    private static String carrier(AgentReport report) {
        String link = Collections.max(List.of("tcp", "shm", "rdma"), Comparator.comparingLong(report::bytes));
        return String.format(Locale.ROOT, "%s (%.1f%% of the bytes)", link, 100 * report.share(link));
    }
}
