package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import io.rdmasock.testapps.harness.Pair;
import java.io.IOException;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Libraries that choose Netty's epoll transport by themselves. Each JVM also uses a Unix domain socket. */
@Tag("products")
class NettyFrameworksIT extends OnHost {
    @ParameterizedTest
    @CsvSource({"GRPC,GrpcEcho", "REACTOR_NETTY,ReactorNettyEcho", "VERTX,VertxEcho"})
    void callsOnEpollLeaveTcp(Libraries libraries, String program) throws IOException, ClassNotFoundException {
        Pair pair = assertCallsLeaveTcp(libraries.on(AGENT), program);
        assertThat(pair.server().value("transports")).isEqualTo("epoll");
    }

    @Test
    void grpcGetsARequiredLinkOnTheNewestJdk() throws IOException, ClassNotFoundException {
        Pair pair = assertCallsLeaveTcp(Libraries.GRPC.on(Jvm.withAgent(Jdk.newest(), Jvm.REQUIRED)), "GrpcEcho");
        assertThat(pair.server().value("transports")).isEqualTo("epoll");
    }

    /** The server is a mock on the JDK's channels. */
    @Test
    void lettuceWithATcpUserTimeoutLeavesTcp() throws IOException, ClassNotFoundException {
        assertCallsLeaveTcp(Libraries.LETTUCE.on(AGENT), "LettuceEcho");
    }

    private Pair assertCallsLeaveTcp(Jvm jvm, String program) throws IOException, ClassNotFoundException {
        Pair pair = Pair.start(host, jvm.flags("-XX:TieredStopAtLevel=1"), Libraries.program(program));
        Child client = pair.client().succeed();
        pair.server().signal("TERM");
        assertThat(client.value("transports")).isEqualTo("epoll");
        assertThat(client.number("domainSocketBytes")).isPositive();
        long payload = client.number("lastRoundBytes");
        assertThat(client.number("lastRoundLoopbackBytes")).isLessThanOrEqualTo(payload / 20);
        for (Child end : pair.both()) {
            assertThat(end.report().bytes("shm")).isGreaterThan(payload * 9 / 10);
            // The domain socket is not among the connections.
            assertThat(end.report().count("connections.shm")).isOne();
            assertThat(end.report().count("connections.tcp")).isZero();
            assertThat(end.report().json().getAsJsonObject("warnings").keySet()).isEmpty();
        }
        return pair;
    }
}
