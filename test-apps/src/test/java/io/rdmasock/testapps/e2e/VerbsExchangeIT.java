package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.testapps.apps.Api;
import io.rdmasock.testapps.apps.Exchange;
import io.rdmasock.testapps.harness.Gates;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import io.rdmasock.testapps.harness.Pair;
import io.rdmasock.testapps.harness.Wire;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class VerbsExchangeIT extends OnDevice {
    private static final int ROUNDS = 500;

    static Stream<Arguments> apisOnEveryJdk() {
        return Jdk.all().stream()
                .flatMap(jdk -> Stream.of(Api.SOCKET, Api.CHANNEL, Api.SELECTOR).map(api -> Arguments.of(api, jdk)));
    }

    @ParameterizedTest
    @MethodSource("apisOnEveryJdk")
    void pingPongGoesBySendAndBulkByRdmaWrite(Api api, Jdk jdk) throws IOException {
        Fabric fabric = new DeviceFabric(host);
        exchange(fabric, fabric.jvm(jdk, Jvm.REQUIRED).optimizing(), api, 256 << 20);
    }

    /** A shutdown may replay 4 MiB over TCP, so it takes 100 MB to keep that below a twentieth. */
    static void exchange(Fabric fabric, Jvm jvm, Api api, long bytes) throws IOException {
        Gates gates = new Gates(fabric.clientHost());
        Pair pair =
                fabric.start(jvm, Exchange.class, "api=" + api, gates.argument(), "bytes=" + bytes, "rounds=" + ROUNDS);
        pair.client().value("warm");
        List<Wire> atStart = fabric.sentBy(pair, 0);
        gates.open("warm");
        pair.client().value("played");
        List<Wire> played = fabric.sentBy(pair, 0);
        gates.open("played");
        pair.succeed();
        List<Wire> atEnd = fabric.sentBy(pair, 0);

        for (int i = 0; i < 2; i++) {
            Wire pingPong = played.get(i).since(atStart.get(i));
            assertThat(pingPong.sends()).isGreaterThan(64 * ROUNDS);
            assertThat(pingPong.writes()).isZero();
            Wire bulk = atEnd.get(i).since(played.get(i));
            assertThat(bulk.writes()).isGreaterThan(bytes * 7 / 10);
            assertThat(bulk.all() - bulk.writes() - bulk.sends())
                    .as("TCP and acknowledgements")
                    .isLessThan(bytes / 20);
            assertThat(pair.both().get(i).number("intact")).isEqualTo(bytes);
            OnHost.assertQuiet(pair.both().get(i));
        }
    }
}
