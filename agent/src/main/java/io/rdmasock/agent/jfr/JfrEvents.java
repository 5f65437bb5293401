package io.rdmasock.agent.jfr;

import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.metrics.MoveObserver;
import jdk.jfr.Category;
import jdk.jfr.DataAmount;
import jdk.jfr.Description;
import jdk.jfr.Event;
import jdk.jfr.FlightRecorder;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.StackTrace;

/**
 * The agent's events for the flight recorder. Their names and fields are a promise to users. Loading an event's class
 * starts JFR, so that waits until something else has. Only for a JVM with the module {@code jdk.jfr}.
 */
public final class JfrEvents {
    private JfrEvents() {}

    public static boolean hasJfrStarted() {
        return FlightRecorder.isInitialized();
    }

    public static void commit(MoveObserver.Move move) {
        Committer.commit(move);
    }

    /** Apart, because the verifier loads the classes that a method passes on. */
    private static final class Committer {
        static void commit(MoveObserver.Move move) {
            FallbackCause why = move.whyBack();
            if (why == null) {
                commit(new Move(), move);
                return;
            }
            if (why.reason() == Reason.STALLED) {
                commit(new Stall(), move);
            }
            MoveBack event = new MoveBack();
            event.reason = why.reason().code();
            event.why = why.describe();
            event.bytes = move.bytes();
            commit(event, move);
        }

        private static void commit(LinkEvent event, MoveObserver.Move move) {
            event.local = move.local();
            event.remote = move.remote();
            event.link = move.carrier().kind().code();
            event.device = move.carrier().device();
            event.sharedLink = move.carrier().sharedLink();
            event.commit();
        }
    }

    @Category("rdma-sock")
    @StackTrace(false)
    abstract static class LinkEvent extends Event {
        @Label("Local Address")
        String local = "";

        @Label("Remote Address")
        String remote = "";

        @Label("Link")
        String link = "";

        @Label("Device")
        String device = "";

        @Label("Shared Link")
        long sharedLink;
    }

    @Name("io.rdmasock.Move")
    @Label("Move")
    @Description("A connection has moved from TCP onto a link")
    static final class Move extends LinkEvent {}

    @Name("io.rdmasock.Stall")
    @Label("Stall")
    @Description("The peer did not answer on a connection's link within stall-timeout")
    static final class Stall extends LinkEvent {}

    @Name("io.rdmasock.MoveBack")
    @Label("Move Back")
    @Description("A connection has left its link")
    static final class MoveBack extends LinkEvent {
        @Label("Reason")
        String reason = "";

        @Label("Why")
        String why = "";

        @Label("Bytes Carried")
        @DataAmount
        long bytes;
    }
}
