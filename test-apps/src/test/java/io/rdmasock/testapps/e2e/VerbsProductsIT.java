package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonParser;
import io.rdmasock.testapps.harness.AgentReport;
import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.DeviceCounts;
import io.rdmasock.testapps.harness.Jvm;
import io.rdmasock.testapps.harness.Pair;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Real products on the software RDMA device. Each program checks every byte that comes back to it. */
@Tag("products")
class VerbsProductsIT extends OnDevice {
    /** The device's namespace can't raise the memlock limit, as a host for RDMA would. C1 alone starts faster. */
    private static final Jvm PRODUCT = REQUIRING.flags("-Drdmasock.max-pinned=512m", "-XX:TieredStopAtLevel=1");

    private static final int NETTY_CONNECTIONS = 4;
    private static final String[] PACKAGES_FOR_SPARK = {
        "java.lang",
        "java.lang.invoke",
        "java.io",
        "java.net",
        "java.nio",
        "java.util",
        "java.util.concurrent",
        "jdk.internal.ref",
        "sun.nio.ch"
    };

    private final List<AgentReport> reports = new ArrayList<>();

    @Test
    void kafkaProducesAndConsumes() throws IOException, ClassNotFoundException {
        runCounted("Kafka", 50_000);
        assertVerbsCarried(2 * 1024 * 50_000L);
    }

    @ParameterizedTest
    @ValueSource(strings = {"epoll", "nio"})
    void nettyEchoesSmallAndLargeMessages(String transport) throws IOException, ClassNotFoundException {
        Child small = runCounted("Netty", 10_000, transport, "size=1000");
        assertThat(host.counts().sendBytes()).isGreaterThan(2 * 1000 * 10_000L * 9 / 10);
        Child large = runCounted("Netty", 200, transport, "size=250000");
        for (Child client : List.of(small, large)) {
            assertThat(client.value("transport")).isEqualTo(transport);
            assertThat(client.report().count("connections.rdma")).isEqualTo(NETTY_CONNECTIONS);
        }
        assertVerbsCarried(2 * (1000 * 10_000L + 250_000 * 200L));
    }

    @Test
    void grpcEchoesCallsOfAllSizes() throws IOException, ClassNotFoundException {
        Pair pair = Pair.start(host, Libraries.GRPC.on(PRODUCT), Libraries.program("GrpcEcho"));
        Child client = pair.client().succeed();
        pair.server().signal("TERM");
        assertThat(client.value("transports")).isEqualTo("epoll");
        collectReports(pair);
        assertVerbsCarried(client.number("lastRoundBytes"));
    }

    @Test
    @Tag("full")
    void sparkShufflesBetweenTwoExecutors() throws IOException, ClassNotFoundException {
        Path home = host.newFolder("spark");
        Child driver = Libraries.SPARK
                .on(PRODUCT)
                .flags(Stream.of(PACKAGES_FOR_SPARK)
                        .map(name -> "--add-opens=java.base/" + name + "=ALL-UNNAMED")
                        .toArray(String[]::new))
                .under(
                        "env",
                        "SPARK_HOME=" + home,
                        "SPARK_SCALA_VERSION=2.13",
                        "SPARK_LOCAL_DIRS=" + home,
                        "SPARK_LOCAL_IP=" + host.address(),
                        "SPARK_LOCAL_HOSTNAME=" + host.address())
                .flags("-Djdk.net.hosts.file=" + hostsFile(home))
                .start(host, Libraries.program("SparkShuffle"))
                .succeed();
        reports.add(driver.report());
        try (Stream<Path> files = Files.walk(home.resolve("work"))) {
            for (Path report : files.filter(file -> file.endsWith(Jvm.REPORT)).toList()) {
                reports.add(new AgentReport(
                        JsonParser.parseString(Files.readString(report)).getAsJsonObject()));
            }
        }
        assertThat(reports).as("the driver and its executors").hasSize(3);
        // The driver collects all blobs, and about half of them change executors before that.
        assertVerbsCarried(driver.number("intact") * 14 / 10);
    }

    /** Spark looks this host's name up, and the namespace reaches no name server. */
    private Path hostsFile(Path folder) throws IOException {
        return Files.writeString(folder.resolve("hosts"), host.address() + " " + host.shell("uname -n"));
    }

    /** Returns the client, once it has checked that many responses. */
    private Child runCounted(String product, int count, String... more) throws IOException, ClassNotFoundException {
        String[] arguments =
                Stream.concat(Stream.of("count=" + count), Stream.of(more)).toArray(String[]::new);
        Pair pair =
                Pair.start(host, PRODUCT, Libraries.program(product), arguments).succeed();
        assertThat(pair.client().number("count")).isGreaterThanOrEqualTo(count);
        collectReports(pair);
        return pair.client();
    }

    private void collectReports(Pair pair) throws IOException {
        for (Child end : pair.both()) {
            reports.add(end.report());
        }
    }

    /** The device and the kernel count on their own, and the agents' reports have to agree with them. */
    private void assertVerbsCarried(long payload) throws IOException {
        DeviceCounts device = host.counts();
        assertThat(host.verbsShare()).as("%s", device).isGreaterThan(0.9);
        assertThat(reported("bytes.rdma.received")).isGreaterThan(payload * 9 / 10);
        assertThat(reported("bytes.rdma.eager.received")).as("by SEND").isBetween(1L, device.sendBytes());
        assertThat(reported("bytes.rdma.rendezvous.received"))
                .as("by RDMA_WRITE")
                .isBetween(1L, device.writeBytes());
        for (AgentReport report : reports) {
            assertThat(report.share("rdma")).as("%s", report).isGreaterThan(0.9);
            assertThat(report.count("internalErrors")).as("%s", report).isZero();
        }
    }

    private long reported(String path) {
        return reports.stream().mapToLong(report -> report.count(path)).sum();
    }
}
