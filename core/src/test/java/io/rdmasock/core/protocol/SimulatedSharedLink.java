package io.rdmasock.core.protocol;

import io.rdmasock.core.link.LinkLayout;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/** Two multiplexers on a {@link SimulatedLink}, and what their holders and reactors do. */
final class SimulatedSharedLink {
    /** Gives a sublink blocks of 64 bytes. */
    static final int CHUNK_BYTES = 2048;

    /** Few credits, and room for two or three records in a frame, so that sublinks often wait. */
    static final LinkLayout LAYOUT = LinkLayout.ofFramesOnly(8, 160);

    private static final byte[] ACCEPTED = {1};
    private static final byte[] REFUSED = {0};

    /** A connection that joins. Each end gets its sublink or, at the connector only, null for a refusal. */
    record Joiner(BooleanSupplier isAccepted, Consumer<Sublink> atConnector, Consumer<Sublink> atListener) {}

    private record Sent(Joiner joiner, Sublink sublink) {}

    final End connector;
    final End listener;
    private final SimulatedEnvironment environment;
    private final Map<Integer, Sent> unanswered = new HashMap<>();

    SimulatedSharedLink(SimulatedEnvironment environment) {
        this.environment = environment;
        SimulatedLink link = SimulatedLink.pair(LAYOUT);
        link.faultPoint = environment.faultPoint;
        link.peer.faultPoint = environment.faultPoint;
        connector = new End(link, true);
        listener = new End(link.peer, false);
    }

    /** Returns false if the join could not be sent. */
    boolean join(Joiner joiner) {
        try {
            if (connector.multiplexer.mayJoin()) {
                Sublink sublink = connector.multiplexer.join(new byte[44]);
                unanswered.put(sublink.number(), new Sent(joiner, sublink));
                return true;
            }
        } catch (InjectedError error) {
            // The connection stays on TCP.
        }
        return false;
    }

    final class End implements Multiplexer.Holder {
        final SimulatedLink link;
        final Multiplexer multiplexer;
        private final boolean isConnector;
        private boolean needsService;
        private long reviewAt;

        End(SimulatedLink link, boolean isConnector) {
            this.link = link;
            this.isConnector = isConnector;
            multiplexer = new Multiplexer(link, isConnector, environment, this);
        }

        /** Does what the reactor would. Returns whether there was cause to. */
        boolean serve() {
            boolean isReviewDue = environment.now >= reviewAt;
            boolean isWoken = link.woken || link.failure() != null;
            if (link.closed || !(isReviewDue || isWoken || needsService)) {
                return false;
            }
            try {
                if (isReviewDue) {
                    reviewAt = environment.now + Simulation.SWEEP_NANOS;
                    multiplexer.review(12);
                }
                if (isReviewDue || isWoken) {
                    multiplexer.takeWakeUp();
                    multiplexer.arm();
                }
                needsService = false;
                handleNews();
            } catch (InjectedError error) {
                needsService = true;
            }
            return true;
        }

        private void handleNews() {
            for (Multiplexer.Handshake next = multiplexer.takeHandshake();
                    next != null;
                    next = multiplexer.takeHandshake()) {
                if (isConnector) {
                    onAnswer(next);
                } else {
                    onJoin(next);
                }
            }
            if (multiplexer.failure() != null) {
                link.close();
                if (isConnector) {
                    giveUpJoins();
                }
                multiplexer.endSublinks();
            }
        }

        private void onJoin(Multiplexer.Handshake join) {
            Sent sent = unanswered.get(join.number());
            Sublink sublink;
            try {
                if (sent == null || !sent.joiner().isAccepted().getAsBoolean()) {
                    multiplexer.refuse(join, REFUSED);
                    return;
                }
                sublink = multiplexer.accept(join, ACCEPTED);
            } catch (InjectedError error) {
                multiplexer.refuse(join, REFUSED);
                return;
            }
            sent.joiner().atListener().accept(sublink);
        }

        private void onAnswer(Multiplexer.Handshake answer) {
            Sent sent = unanswered.remove(answer.number());
            boolean isAccepted = answer.bytes().length > 0 && answer.bytes()[0] == ACCEPTED[0];
            multiplexer.settle(answer, isAccepted);
            sent.joiner().atConnector().accept(isAccepted ? sent.sublink() : null);
        }

        private void giveUpJoins() {
            List<Sent> all = new ArrayList<>(unanswered.values());
            unanswered.clear();
            for (Sent sent : all) {
                sent.sublink().close();
                sent.joiner().atConnector().accept(null);
            }
        }

        @Override
        public void needsService() {
            needsService = true;
        }

        @Override
        public long number() {
            return 1;
        }

        @Override
        public int fd() {
            return -1;
        }

        @Override
        public void poll() {
            multiplexer.poll();
        }

        @Override
        public void beginSleep() {}

        @Override
        public boolean relaysWakeUps() {
            return false;
        }

        @Override
        public void endSleep() {}

        @Override
        public void onWake() {}

        @Override
        public void addWatcher(Watcher watcher) {}

        @Override
        public void removeWatcher(Watcher watcher) {}
    }
}
