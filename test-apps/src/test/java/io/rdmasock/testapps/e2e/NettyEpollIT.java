package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import io.rdmasock.testapps.harness.Pair;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Netty's epoll transport, compared with what the same program sees on plain TCP. */
@Tag("products")
class NettyEpollIT extends OnHost {
    private static final Jvm REQUIRED = Jvm.withAgent(Jdk.CURRENT, Jvm.REQUIRED);
    private static final String WITH_FAST_OPEN = "echo 3 > /proc/sys/net/ipv4/tcp_fastopen && exec \"$@\"";

    private Child run(Jvm jvm, String program, String... arguments) throws IOException, ClassNotFoundException {
        return jvm.start(host, ProductsIT.product("epoll." + program), arguments)
                .succeed();
    }

    /** Returns the run with the agent, in which each scenario has checked that its bytes left TCP. */
    private Child assertSameAsOnTcp(Libraries netty, Jvm jvm, String... arguments)
            throws IOException, ClassNotFoundException {
        Jvm withoutAgent = Jvm.plain(jvm.jdk()).flags(jvm.flags().toArray(String[]::new));
        Child plain = run(netty.on(withoutAgent), "EpollScenarios", arguments);
        String[] linked =
                Stream.concat(Stream.of(arguments), Stream.of("linked")).toArray(String[]::new);
        Child moved = run(netty.on(jvm), "EpollScenarios", linked);
        assertThat(plain.number("scenarios")).isPositive();
        assertThat(moved.out()).isEqualTo(plain.out()).startsWith("available true");
        assertThat(moved.report().bytes("shm")).isPositive();
        return moved;
    }

    @ParameterizedTest
    @CsvSource({
        "NETTY_4_1,    edge,  true,  false, withAgent|fastOpen",
        "NETTY_4_1,    level, false, false, withAgent|fastOpen|edgeTriggered",
        "NETTY_4_1_68, edge,  false, false, withAgent|fastOpen",
        "NETTY_4_2,    level, true,  false, withAgent|fastOpen|edgeTriggered",
        "NETTY_4_2,    level, false, true,  withAgent|fastOpen|edgeTriggered"
    })
    void scenariosEndAsOnTcp(Libraries netty, String mode, boolean required, boolean newestJdk, String leftOut)
            throws IOException, ClassNotFoundException {
        Jvm jvm = Jvm.withAgent(newestJdk ? Jdk.newest() : Jdk.CURRENT, required ? Jvm.REQUIRED : Jvm.EVERYTHING);
        Child moved = assertSameAsOnTcp(netty, jvm, mode, "only=(?!" + leftOut + ").*");
        assertThat(moved.report().count("movedBack.splice.count")).isPositive();
        assertThat(moved.report().count("movedBack.tcp-md5sig.count")).isPositive();
        assertThat(moved.report().count("stayedOnTcp.tcp-md5sig.count")).isGreaterThanOrEqualTo(3);
        assertThat(moved.report().count("movedBack.descriptor-passed.count")).isPositive();
    }

    @Test
    void aLoopThatBusyWaitsSeesItsLinks() throws IOException, ClassNotFoundException {
        assertSameAsOnTcp(Libraries.NETTY_4_1, REQUIRED, "busyWait", "only=aHalfClosed.*");
    }

    @Test
    void buffersWithoutAddressesAreCarriedToo() throws IOException, ClassNotFoundException {
        assertSameAsOnTcp(Libraries.NETTY_4_1, REQUIRED.flags("-Dio.netty.noUnsafe=true"), "only=gathering.*");
    }

    @Test
    void aDescriptorIsNotPassedOnWithoutItsUnreadBytes() throws IOException, ClassNotFoundException {
        Child child = run(Libraries.NETTY_4_2.on(REQUIRED), "EpollScenarios", "linked", "only=withAgent.*");
        assertThat(child.out()).contains("rdma-sock: a descriptor was not passed on", "unread bytes");
    }

    @Test
    void fastOpenDataKeepsItsConnectionOnTcpUnlessALinkIsRequired() throws IOException, ClassNotFoundException {
        assertThat(host.isIsolated()).as("the test changes a sysctl").isTrue();
        Child preferred = runWithFastOpen(AGENT);
        assertThat(preferred.report().count("stayedOnTcp.fast-open.count")).isEqualTo(1);
        Child required = runWithFastOpen(REQUIRED);
        assertThat(required.report().count("connections.shm")).isEqualTo(4);
        assertThat(List.of(preferred.out(), required.out()))
                .containsOnly(runWithFastOpen(PLAIN).out());
    }

    private Child runWithFastOpen(Jvm jvm) throws IOException, ClassNotFoundException {
        return run(
                Libraries.NETTY_4_2.on(jvm.under("sh", "-c", WITH_FAST_OPEN, "-")),
                "EpollScenarios",
                "only=fastOpen.*");
    }

    @Test
    void eachClassLoaderHasItsOwnNettyOnLinks() throws IOException, ClassNotFoundException {
        Child child = run(Libraries.NETTY_4_1.on(REQUIRED), "IsolatedNetty", "linked", "only=aFileRegion.*");
        assertThat(child.report().count("connections.shm")).isEqualTo(4);
    }

    @Test
    void connectionsThatNoRuleSelectsAreLeftAlone() throws IOException, ClassNotFoundException {
        String only = "only=domain.*|timers.*|splice.*|aPassed.*";
        Jvm kafkaOnly = Jvm.withAgent(Jdk.CURRENT, "connect * 9092\nbind * 9092\n");
        Child child = run(Libraries.NETTY_4_2.on(kafkaOnly), "EpollScenarios", only);
        assertThat(child.out())
                .isEqualTo(run(Libraries.NETTY_4_2.on(PLAIN), "EpollScenarios", only)
                        .out());
        assertThat(child.report().bytes("tcp") + child.report().bytes("shm")).isZero();
    }

    @Test
    void aRequiredConnectToAServerWithoutTheAgentFailsWithTheReason() throws IOException, ClassNotFoundException {
        Pair pair = start(PLAIN, REQUIRED, ProductsIT.product("Netty"));
        pair.client().awaitThat("failed", () -> pair.client().err().contains("mode=require"));
        assertThat(pair.client().err()).contains("ConnectException: rdma-sock: no link to 127.0.0.1");
    }

    @Test
    void anUnknownNettyRunsOnTcpWithOneWarning() throws IOException, ClassNotFoundException {
        Child child = run(Libraries.NETTY_4_1_30.on(REQUIRED), "EpollScenarios", "only=gathering.*|timers.*");
        assertThat(child.number("scenarios")).isEqualTo(2);
        assertThat(child.err()).containsOnlyOnce("the connections of Netty's epoll transport stay on TCP");
        assertThat(child.report().bytes("tcp") + child.report().bytes("shm")).isZero();
    }

    @Test
    void ioUringIsSteeredToEpoll() throws IOException, ClassNotFoundException {
        Child steered = run(Libraries.NETTY_IO_URING.on(AGENT), "NativeTransports");
        assertThat(steered.value("uring.IoUring")).contains("rdma-sock steers Netty to epoll");
        assertThat(steered.value("epoll.Epoll")).isEqualTo("available");
    }

    @ParameterizedTest
    @CsvSource({"-Drdmasock.netty-nio=false", "-Dio.netty.transport.noNative=true"})
    void ioUringIsLeftAloneByTheSettingOrWithoutEpoll(String flag) throws IOException, ClassNotFoundException {
        assertThat(run(Libraries.NETTY_IO_URING.on(AGENT.flags(flag)), "NativeTransports")
                        .value("uring.IoUring"))
                .doesNotContain("rdma-sock");
    }
}
