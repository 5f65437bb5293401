package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import io.rdmasock.testapps.harness.Pair;
import io.rdmasock.testapps.harness.Wire;
import java.io.IOException;
import java.util.List;
import java.util.function.ToLongFunction;
import org.junit.jupiter.api.Test;

/** Links on the second cable, while TCP is on the first. */
class VerbsRailsIT extends OnDevice {
    private static final int TOS = 104;
    private static final long BYTES = 32 << 20;
    private static final int STREAMS = 8;

    @Test
    void aLinkTakesItsOwnNetworkItsClassAndAWindowForThePortsSpeed() throws IOException {
        host.set("soft0.port_gbps=10");
        takeTheSecondRail(new DeviceFabric(host));
    }

    static void takeTheSecondRail(Fabric fabric, String... prefix) throws IOException {
        fabric.setSpeed(1, 100);
        fabric.countTos(1, TOS);
        String rules = "connect * * mode=require tos=%d rail=%s\nbind * * rail=%<s".formatted(TOS, fabric.subnet(1));
        Flow flow = fabric.startFlow(fabric.jvm(Jdk.CURRENT, rules).under(prefix));
        Pair pair = flow.pair();
        List<Wire> first = fabric.sentBy(pair, 0);
        List<Wire> second = fabric.sentBy(pair, 1);
        flow.goesOn(BYTES);
        assertThat(fabric.regionLengths(pair.client())).as("a large window").anyMatch(length -> length > 1_100_000);

        for (int i = 0; i < 2; i++) {
            Child end = pair.both().get(i);
            Wire onRail = fabric.sentBy(end, 1).since(second.get(i));
            assertThat(onRail.writes()).isGreaterThan(BYTES * 7 / 10);
            assertThat(fabric.bytesWithTos(end, 1, TOS)).isGreaterThanOrEqualTo(onRail.writes());
            Wire besideTcp = fabric.sentBy(end, 0).since(first.get(i));
            assertThat(besideTcp.sends() + besideTcp.writes()).isZero();
            assertThat(besideTcp.all()).isLessThan(BYTES / 4);
        }
        flow.endsIntact();
    }

    private static Flow startOnBothRails(Fabric fabric, int streams, boolean shared) throws IOException {
        String rules = "connect * * mode=require rail=%s,%s\nbind * * rail=%1$s,%2$s"
                .formatted(fabric.subnet(0), fabric.subnet(1));
        Jvm jvm = fabric.jvm(Jdk.CURRENT, rules).flags("-Drdmasock.shared-links=" + shared);
        return fabric.startFlow(jvm, "streams=" + streams, "pauseMillis=1000");
    }

    /** The link may start on either rail, so each is cut in turn. */
    @Test
    void aSharedLinkChangesRailWithAllItsStreams() throws IOException {
        Fabric fabric = new DeviceFabric(host);
        Flow flow = startOnBothRails(fabric, 3, true);
        flow.goesOn(100_000);
        for (int cut = 0; cut < 2; cut++) {
            fabric.cut(fabric.serverHost(), cut);
            try {
                awaitLinks(fabric, flow, Wire::sends, cut == 0 ? 0 : 1, cut == 1 ? 0 : 1);
            } finally {
                fabric.mend(fabric.serverHost(), cut);
            }
        }
        flow.endsIntact();
    }

    @Test
    void streamsSpreadOverTwoRailsAndOutliveTheCutOfEach() throws IOException {
        spreadAndCut(new DeviceFabric(host));
    }

    /** No link is shared, so that each queue pair stands for one stream. */
    static void spreadAndCut(Fabric fabric) throws IOException {
        Flow flow = startOnBothRails(fabric, STREAMS, false);
        Child client = flow.pair().client();
        awaitLinks(fabric, flow, STREAMS / 2, STREAMS / 2);
        Child stat = new Commands(fabric.clientHost(), Jdk.CURRENT).start("stat", "--json", "" + client.pid());
        List<JsonObject> rails = Commands.list(Commands.json(stat), "rails");
        assertThat(rails)
                .map(rail -> rail.get("rail").getAsString())
                .containsExactlyInAnyOrder(fabric.subnet(0), fabric.subnet(1));
        assertThat(rails)
                .allMatch(rail -> rail.get("openLinks").getAsLong() > 0
                        && rail.get("sent").getAsLong() > 0);

        // This cut raises no event, so the streams have to stall.
        fabric.cut(fabric.serverHost(), 0);
        try {
            awaitLinks(fabric, flow, 0, STREAMS);
        } finally {
            fabric.mend(fabric.serverHost(), 0);
        }
        awaitLinks(fabric, flow, STREAMS / 2, STREAMS / 2);

        // In the lab, only the server's port reports this, as when a switch lies between the hosts.
        fabric.plug(1, false);
        try {
            awaitLinks(fabric, flow, STREAMS, 0);
        } finally {
            fabric.plug(1, true);
        }
        awaitLinks(fabric, flow, STREAMS / 2, STREAMS / 2);

        flow.endsIntact();
        assertThat(client.report().count("movedBack.rebalanced.count")).isGreaterThanOrEqualTo(STREAMS);
        assertThat(client.report().count("movedBack.link-failed.count")
                        + client.report().count("movedBack.stalled.count"))
                .isGreaterThanOrEqualTo(STREAMS);
    }

    private static void awaitLinks(Fabric fabric, Flow flow, int... byCable) throws IOException {
        awaitLinks(fabric, flow, Wire::writes, byCable);
    }

    /** Waits until the client has this many links on each cable, and until every stream has gone on over them. */
    private static void awaitLinks(Fabric fabric, Flow flow, ToLongFunction<Wire> payload, int... byCable)
            throws IOException {
        Child client = flow.pair().client();
        client.awaitThat(
                "had links " + byCable[0] + " and " + byCable[1],
                () -> fabric.connectedQueuePairs(client, 0) == byCable[0]
                        && fabric.connectedQueuePairs(client, 1) == byCable[1]);
        for (int i = 0; i < byCable.length; i++) {
            int cable = i;
            Wire before = fabric.sentBy(client, cable);
            if (byCable[cable] > 0) {
                client.awaitThat(
                        "used cable " + cable,
                        () -> payload.applyAsLong(fabric.sentBy(client, cable).since(before)) > 200_000);
            }
        }
        flow.goesOn(100_000);
    }
}
