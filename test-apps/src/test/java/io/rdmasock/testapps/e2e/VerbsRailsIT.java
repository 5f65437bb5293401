package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import io.rdmasock.testapps.apps.Exchange;
import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.Gates;
import io.rdmasock.testapps.harness.Guest;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import io.rdmasock.testapps.harness.Pair;
import java.io.IOException;
import java.util.List;
import java.util.function.ToLongFunction;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Links on the second cable, while TCP is on the first. */
class VerbsRailsIT extends InLab {
    private static final String FIRST = "192.0.2.0/24";
    private static final String SECOND = "198.51.100.0/24";
    private static final int TOS = 104;
    private static final long BYTES = 32 << 20;
    private static final int STREAMS = 8;

    @BeforeEach
    void addDevices() throws IOException {
        for (Guest guest : lab.both()) {
            guest.addDevice("rxe", 1);
        }
    }

    @AfterEach
    void removeDevices() throws IOException {
        for (Guest guest : lab.both()) {
            guest.endChildren();
            assertThat(guest.notReadyCount()).isZero();
            guest.removeDevice("rxe1");
        }
    }

    /** Both ends are as in a pod: they have the capability IPC_LOCK, and the smallest memlock limit. */
    @Test
    void aLinkTakesItsOwnNetworkItsClassAndAWindowForThePortsSpeed() throws IOException {
        for (Guest guest : lab.both()) {
            guest.shell("ethtool -s eth1 speed 100000 duplex full");
            guest.countTos(1, TOS);
        }
        List<Guest.Wire> first = List.of(lab.first.wire(0), lab.second.wire(0));
        List<Guest.Wire> second = List.of(lab.first.wire(1), lab.second.wire(1));
        Jvm jvm = jvm(Jdk.CURRENT, "connect * * mode=require tos=%d rail=%s\nbind * * rail=%<s".formatted(TOS, SECOND))
                .under("prlimit", "--memlock=65536");
        Gates gates = new Gates(lab.second).open("warm");
        Pair pair = lab.start(jvm, Exchange.class, "bytes=" + BYTES, "rounds=10", "warmMillis=0", gates.argument());
        pair.client().value("played");
        gates.open("played");
        String largeBuffer = "rdma resource show mr dev rxe1 | sed 's/.* mrlen //' | awk '$1 > 1100000' | wc -l";
        pair.client()
                .awaitThat(
                        "used a large window",
                        () -> !lab.second.shell(largeBuffer).strip().equals("0"));
        pair.succeed();

        for (int i = 0; i < 2; i++) {
            Guest guest = lab.both().get(i);
            Guest.Wire onRail = guest.wire(1).since(second.get(i));
            assertThat(pair.both().get(i).number("intact")).isEqualTo(BYTES);
            assertThat(onRail.writes()).isGreaterThan(BYTES * 7 / 10);
            assertThat(guest.roceBytesWithTos(1, TOS)).isGreaterThanOrEqualTo(onRail.writes());
            Guest.Wire besideTcp = guest.wire(0).since(first.get(i));
            assertThat(besideTcp.sends() + besideTcp.writes()).isZero();
            assertThat(besideTcp.all()).isPositive().isLessThan(BYTES / 4);
            guest.shell("ethtool -s eth1 speed 1000 duplex full");
        }
    }

    private static Flow startOnBothRails(int streams, boolean shared) throws IOException {
        Jvm jvm = jvm(
                        Jdk.CURRENT,
                        "connect * * mode=require rail=%s,%s\nbind * * rail=%1$s,%2$s".formatted(FIRST, SECOND))
                .flags("-Drdmasock.shared-links=" + shared);
        return Flow.start(
                new Pair.Side(lab.first, jvm),
                new Pair.Side(lab.second, jvm),
                "streams=" + streams,
                "pauseMillis=1000");
    }

    /** The link may start on either rail, so each is cut in turn. */
    @Test
    void aSharedLinkChangesRailWithAllItsStreams() throws IOException {
        Flow flow = startOnBothRails(3, true);
        flow.goesOn(100_000);
        for (int cut = 0; cut < 2; cut++) {
            lab.first.cutRoce(cut);
            try {
                awaitLinks(flow, Guest.Wire::sends, cut == 0 ? 0 : 1, cut == 1 ? 0 : 1);
            } finally {
                lab.first.mendRoce(cut);
            }
        }
        flow.endsIntact();
    }

    /** No link is shared, so that each queue pair stands for one stream. */
    @Test
    void streamsSpreadOverTwoRailsAndOutliveTheCutOfEach() throws IOException {
        Flow flow = startOnBothRails(STREAMS, false);
        Child client = flow.pair().client();
        awaitLinks(flow, STREAMS / 2, STREAMS / 2);
        Child stat = new Commands(lab.second, Jdk.CURRENT).start("stat", "--json", "" + client.pid());
        List<JsonObject> rails = Commands.list(Commands.json(stat), "rails");
        assertThat(rails).map(rail -> rail.get("rail").getAsString()).containsExactlyInAnyOrder(FIRST, SECOND);
        assertThat(rails)
                .allMatch(rail -> rail.get("openLinks").getAsLong() > 0
                        && rail.get("sent").getAsLong() > 0);

        // This cut raises no event, so the streams have to stall.
        lab.first.cutRoce(0);
        try {
            awaitLinks(flow, 0, STREAMS);
        } finally {
            lab.first.mendRoce(0);
        }
        awaitLinks(flow, STREAMS / 2, STREAMS / 2);

        // Only the server's port reports this, as when a switch lies between the hosts.
        lab.first.plug(1, false);
        try {
            awaitLinks(flow, STREAMS, 0);
        } finally {
            lab.first.plug(1, true);
        }
        awaitLinks(flow, STREAMS / 2, STREAMS / 2);

        flow.endsIntact();
        assertThat(client.report().count("movedBack.rebalanced.count")).isGreaterThanOrEqualTo(STREAMS);
        assertThat(client.report().count("movedBack.link-failed.count")
                        + client.report().count("movedBack.stalled.count"))
                .isGreaterThanOrEqualTo(STREAMS);
    }

    private static void awaitLinks(Flow flow, int... byCable) throws IOException {
        awaitLinks(flow, Guest.Wire::writes, byCable);
    }

    /** Waits until the client has this many links on each cable, and until every stream has gone on over them. */
    private static void awaitLinks(Flow flow, ToLongFunction<Guest.Wire> payload, int... byCable) throws IOException {
        Child client = flow.pair().client();
        String count = "for n in 0 1; do rdma resource show qp link rxe$n/1 | awk '/type RC state RTS/' | wc -l; done";
        client.awaitThat(
                "had links " + byCable[0] + " and " + byCable[1],
                () -> lab.second.shell(count).equals(byCable[0] + "\n" + byCable[1] + "\n"));
        for (int i = 0; i < byCable.length; i++) {
            int cable = i;
            Guest.Wire before = lab.second.wire(cable);
            if (byCable[cable] > 0) {
                client.awaitThat(
                        "used cable " + cable,
                        () -> payload.applyAsLong(lab.second.wire(cable).since(before)) > 200_000);
            }
        }
        flow.goesOn(100_000);
    }
}
