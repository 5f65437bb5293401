package io.rdmasock.agent.startup;

import io.rdmasock.agent.jfr.JfrEvents;
import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.Log;
import io.rdmasock.core.loop.Reactor;
import io.rdmasock.core.metrics.MoveObserver;

/** Has the reactor tell the flight recorder and the log of each move, if either wants to know. Safe for any thread. */
final class MoveReporter implements MoveObserver {
    private final Reactor reactor;
    private final boolean hasJfr = ModuleLayer.boot().findModule("jdk.jfr").isPresent();

    /** To be made before the first link. It loads all that {@link #isListening} needs. */
    MoveReporter(Reactor reactor) {
        this.reactor = reactor;
        isRecording();
    }

    private boolean isRecording() {
        return hasJfr && JfrEvents.hasJfrStarted();
    }

    @Override
    public boolean isListening() {
        return Log.takes(Log.Level.DEBUG) || isRecording();
    }

    @Override
    public void moved(Move move) {
        reactor.execute(() -> report(move));
    }

    private void report(Move move) {
        FallbackCause why = move.whyBack();
        String link = move.carrier().kind().code();
        Log.line(
                Log.Level.DEBUG,
                move.local() + " to " + move.remote()
                        + (why == null
                                ? " has moved to " + link
                                : " has left " + link + " after " + move.bytes() + " bytes: " + why.describe()));
        if (isRecording()) {
            JfrEvents.commit(move);
        }
    }
}
