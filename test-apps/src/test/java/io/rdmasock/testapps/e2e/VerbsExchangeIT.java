package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.testapps.apps.Api;
import io.rdmasock.testapps.apps.Exchange;
import io.rdmasock.testapps.harness.Gates;
import io.rdmasock.testapps.harness.Guest;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import io.rdmasock.testapps.harness.Pair;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class VerbsExchangeIT extends InLab {
    private static final long BYTES = 256 << 20;
    private static final int ROUNDS = 500;

    /** Each takes a minute, so only two pairings run unless {@code -DeveryPairing=true} is given. */
    static Stream<Arguments> apisOnEveryJdk() {
        return Stream.of(Jdk.CURRENT, Jdk.newest())
                .distinct()
                .flatMap(jdk -> Stream.of(Api.SOCKET, Api.CHANNEL, Api.SELECTOR)
                        .filter(api -> (api == Api.SOCKET && jdk.equals(Jdk.CURRENT))
                                || (api == Api.SELECTOR && jdk.equals(Jdk.newest()))
                                || Boolean.getBoolean("everyPairing"))
                        .map(api -> Arguments.of(api, jdk)));
    }

    @ParameterizedTest
    @MethodSource("apisOnEveryJdk")
    void pingPongGoesBySendAndBulkByRdmaWrite(Api api, Jdk jdk) throws IOException {
        Gates gates = new Gates(lab.second);
        Pair pair = lab.start(
                jvm(jdk, Jvm.REQUIRED),
                Exchange.class,
                "api=" + api,
                gates.argument(),
                "bytes=" + BYTES,
                "rounds=" + ROUNDS);
        pair.client().value("warm");
        List<Guest.Wire> atStart = wires();
        gates.open("warm");
        pair.client().value("played");
        List<Guest.Wire> played = wires();
        gates.open("played");
        pair.succeed();
        List<Guest.Wire> atEnd = wires();

        for (int i = 0; i < 2; i++) {
            Guest.Wire pingPong = played.get(i).since(atStart.get(i));
            assertThat(pingPong.sends()).isGreaterThan(64 * ROUNDS);
            assertThat(pingPong.writes()).isZero();
            Guest.Wire bulk = atEnd.get(i).since(played.get(i));
            assertThat(bulk.writes()).isGreaterThan(BYTES * 7 / 10);
            assertThat(bulk.all() - bulk.writes() - bulk.sends())
                    .as("TCP and acknowledgements")
                    .isLessThan(BYTES / 20);
            assertThat(pair.both().get(i).number("intact")).isEqualTo(BYTES);
            OnHost.assertQuiet(pair.both().get(i));
        }
    }

    private static List<Guest.Wire> wires() throws IOException {
        return List.of(lab.first.wire(), lab.second.wire());
    }
}
