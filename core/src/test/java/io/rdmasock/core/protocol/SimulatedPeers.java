package io.rdmasock.core.protocol;

import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.Reason;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/** Two processes whose connections share a link, and open another when it has ended. */
final class SimulatedPeers {
    final SimulatedEnvironment environment;
    final List<SimulatedSharedLink> links = new ArrayList<>();
    private final Random random;

    SimulatedPeers(long seed) {
        random = new Random(seed);
        environment = new SimulatedEnvironment(random, SimulatedSharedLink.CHUNK_BYTES);
    }

    SimulatedSharedLink current() {
        if (links.isEmpty() || links.get(links.size() - 1).connector.link.closed) {
            SimulatedSharedLink opened = new SimulatedSharedLink(environment);
            opened.connector.link.arrivesMeanwhile = () -> random.nextInt(4) == 0;
            opened.listener.link.arrivesMeanwhile = opened.connector.link.arrivesMeanwhile;
            links.add(opened);
        }
        return links.get(links.size() - 1);
    }

    /** Carries one frame, or has the receiving end's reactor work. Returns whether there was anything to do. */
    boolean advance(boolean fromConnector) {
        for (SimulatedSharedLink link : links) {
            SimulatedSharedLink.End sender = fromConnector ? link.connector : link.listener;
            SimulatedSharedLink.End receiver = fromConnector ? link.listener : link.connector;
            boolean servesFirst = random.nextBoolean();
            if ((servesFirst && receiver.serve()) || sender.link.deliver() || receiver.serve()) {
                return true;
            }
        }
        return false;
    }

    void quiesce() {
        while (advance(true) || advance(false)) {}
    }

    void endLinks() {
        for (SimulatedSharedLink link : links) {
            link.connector.multiplexer.fail(FallbackCause.of(Reason.IDLE));
            link.listener.multiplexer.fail(FallbackCause.of(Reason.IDLE));
        }
        quiesce();
    }
}
