package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import io.rdmasock.testapps.harness.AgentReport;
import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.Guest;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import io.rdmasock.testapps.harness.Pair;
import io.rdmasock.testapps.harness.Release;
import io.rdmasock.testapps.harness.TestHost;
import java.io.IOException;
import java.util.List;

/** Links release 0.1.0 with the current jar, on either kind of link. */
final class MixedReleases {
    /** The end that runs release 0.1.0. */
    enum OldEnd {
        SERVER,
        CLIENT
    }

    private final String link;
    private final long bytesPerStep;
    private final OldEnd oldEnd;
    private final Commands atServer;
    private final Flow flow;

    /** Starts a checked stream in both directions. {@code bytesPerStep} has to be more than the link can hold. */
    MixedReleases(
            TestHost serverHost,
            TestHost clientHost,
            Jvm current,
            OldEnd oldEnd,
            String link,
            long bytesPerStep,
            String... arguments)
            throws IOException {
        this.link = link;
        this.bytesPerStep = bytesPerStep;
        this.oldEnd = oldEnd;
        atServer = new Commands(serverHost, Jdk.CURRENT);
        Jvm old = current.usingAgentJar(Release.V0_1_0.jar());
        flow = Flow.start(
                new Pair.Side(serverHost, oldEnd == OldEnd.SERVER ? old : current),
                new Pair.Side(clientHost, oldEnd == OldEnd.CLIENT ? old : current),
                arguments);
    }

    /** Waits until the server's connection is on the link, and bytes flow there. */
    void awaitLink() throws IOException {
        awaitCarrier(link);
    }

    /** The server starts the move, so each release starts it in one pairing and follows it in the other. */
    void moveBackToTcp() throws IOException {
        atServer.start("off", serverPid()).succeed();
        awaitCarrier("tcp");
    }

    void moveToLinkAgain() throws IOException {
        atServer.start("on", serverPid()).succeed();
        awaitLink();
    }

    private void awaitCarrier(String carrier) throws IOException {
        flow.goesOn(0);
        // In a guest, each run of stat takes half a minute.
        flow.pair()
                .server()
                .awaitThat(
                        "used " + carrier,
                        () -> carrier.equals(
                                atServer.testHost() instanceof Guest guest ? carrierOnWire(guest) : carrierInStat()));
        flow.goesOn(bytesPerStep);
    }

    private String carrierInStat() throws IOException {
        List<JsonObject> connections =
                Commands.list(Commands.json(atServer.start("stat", "--json", serverPid())), "connections");
        assertThat(connections).hasSize(1);
        return connections.get(0).get("link").getAsString();
    }

    private String carrierOnWire(Guest server) throws IOException {
        Guest.Wire before = server.wire();
        flow.goesOn(bytesPerStep);
        Guest.Wire sent = server.wire().since(before);
        if (sent.writes() > sent.all() / 2) {
            return "rdma";
        }
        return sent.writes() + sent.sends() == 0 && sent.all() > 0 ? "tcp" : "both";
    }

    private String serverPid() throws IOException {
        return Long.toString(flow.pair().server().pid());
    }

    /** Ends the stream, and checks by both reports what carried it. */
    void assertEndsIntact() throws IOException {
        flow.endsIntact();
        Pair pair = flow.pair();
        for (Child end : pair.both()) {
            AgentReport report = end.report();
            for (String path : List.of("eager.sent", "eager.received", "rendezvous.sent", "rendezvous.received")) {
                assertThat(report.count("bytes." + link + "." + path))
                        .as("%s in %s", path, end.folder())
                        .isPositive();
            }
            assertThat(report.count("bytes.tcp.sent")).isPositive();
            assertThat(report.count("bytes.tcp.received")).isPositive();
            assertThat(report.count("movedBack.protocol-error.count")).isZero();
            boolean isOld = end.equals(oldEnd == OldEnd.SERVER ? pair.server() : pair.client());
            assertThat(report.json().has("internalErrors"))
                    .as("a field that only releases after 0.1.0 write")
                    .isEqualTo(!isOld);
        }
        assertThat(pair.server().report().count("movedBack.switched-off.count")).isEqualTo(1);
    }
}
