package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.testapps.apps.Latency;
import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import io.rdmasock.testapps.harness.Pair;
import java.io.IOException;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Real products, with nothing but the agent's flag. They are built with the "products" profile. */
@Tag("products")
class ProductsIT extends OnHost {
    private static final Jvm STEERED = Jvm.withAgent(Jdk.CURRENT, Jvm.REQUIRED + "set netty-nio true\n");

    static Class<?> product(String name) throws ClassNotFoundException {
        return Class.forName("io.rdmasock.testapps.apps.products." + name);
    }

    @ParameterizedTest
    @CsvSource({"Netty,2048", "Kafka,2048"})
    void mostOfThePayloadLeavesTcp(String name, long bytesPerCount) throws IOException, ClassNotFoundException {
        long before = host.loopbackBytes();
        Pair pair = Pair.start(host, AGENT, product(name), "warmMillis=6000", "millis=6000")
                .succeed();
        long payload = pair.client().number("count") * bytesPerCount;
        assertThat(pair.client().report().bytes("shm")).isGreaterThan(payload);
        assertThat(host.loopbackBytes() - before)
                .isLessThan(pair.client().report().bytes("shm") * 15 / 100);
    }

    @Test
    void anEventLoopMakesNoBlockingCallWhileItsConnectionMoves() throws IOException, ClassNotFoundException {
        Child server = AGENT.flags("-XX:+AllowRedefinitionToAddDeleteMethods").start(host, product("GuardedLoop"));
        AGENT.start(host, Latency.class, "port=" + server.value("port"), "warmMillis=0", "millis=5000")
                .succeed();
        assertThat(server.succeed().value("guarded")).isEqualTo("yes");
        assertThat(server.report().share("shm")).isGreaterThan(0.5);
    }

    @Test
    void nettyNioTrueSteersNettyToNio() throws IOException, ClassNotFoundException {
        Child client = Pair.start(host, STEERED, product("Netty"), "warmMillis=500", "millis=500")
                .succeed()
                .client();
        assertThat(client.value("transport")).isEqualTo("nio");
        assertThat(client.report().count("connections.shm")).isEqualTo(4);
    }

    @Test
    void aSteeredProgramThatInsistsOnEpollRunsOnTcpWithOneWarning() throws IOException, ClassNotFoundException {
        Child client = Pair.start(host, STEERED, product("Netty"), "epoll", "warmMillis=500", "millis=500")
                .succeed()
                .client();
        assertThat(client.number("count")).isPositive();
        assertThat(client.err()).contains("Netty is steered to NIO").containsOnlyOnce("insists on a native transport");
    }

    @Test
    void nettyNioFalseLeavesNettyAlone() throws IOException, ClassNotFoundException {
        Child client = Pair.start(
                        host, AGENT.flags("-Drdmasock.netty-nio=false"), product("Netty"), "warmMillis=0", "millis=500")
                .succeed()
                .client();
        assertThat(client.value("transport")).isEqualTo("epoll");
        assertThat(client.err()).doesNotContain("steered");
        assertThat(client.report().bytes("tcp") + client.report().bytes("shm")).isZero();
    }
}
