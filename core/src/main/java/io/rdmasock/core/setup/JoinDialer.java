package io.rdmasock.core.setup;

import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.InternalErrors;
import io.rdmasock.core.common.LinkKind;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.config.RdmaOptions;
import io.rdmasock.core.link.Link;
import io.rdmasock.core.link.LinkCallback;
import io.rdmasock.core.link.TcpPath;
import io.rdmasock.core.loop.Timer;
import io.rdmasock.core.wire.Answer;
import io.rdmasock.core.wire.Offer;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Gets sublinks for the connections to one server, and opens a shared link when none has room. Owned by the reactor.
 */
final class JoinDialer implements Runnable {
    /** An offer that is refused for one of these says nothing of the other connections that wait. */
    private static final Set<Reason> OF_ONE_CONNECTION = EnumSet.of(
            Reason.UNKNOWN_CONNECTION,
            Reason.ALREADY_LINKED,
            Reason.CLOSED,
            Reason.WRONG_OWNER,
            Reason.URGENT_DATA,
            Reason.SPLICE,
            Reason.FAST_OPEN,
            Reason.TCP_MD5SIG,
            Reason.DESCRIPTOR_PASSED,
            Reason.ATTACHED_LATE);

    /** Connections may share a link if their own links would take the same way. */
    record Route(InetAddress client, InetSocketAddress server, LinkKind kind, RdmaOptions options, int tos) {
        // Written out because a record's own versions are slow to link.
        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Route route
                    && client.equals(route.client)
                    && server.equals(route.server)
                    && kind == route.kind
                    && (kind == LinkKind.SHM || options.equals(route.options))
                    && tos == route.tos;
        }

        @Override
        public int hashCode() {
            return Objects.hash(client, server, tos);
        }
    }

    final LinkManager links;
    final Route route;
    private final TcpPath tcp;
    private final Timer timer = new Timer(this);
    private final ArrayDeque<Join> waiting = new ArrayDeque<>();
    private final List<JoinSender> open = new ArrayList<>();
    private boolean isOpening;

    JoinDialer(LinkManager links, Route route, TcpPath tcp) {
        this.links = links;
        this.route = route;
        this.tcp = tcp;
    }

    /** Calls the join's outcome exactly once, unless this throws. */
    void add(Join join) {
        waiting.addLast(join);
        advanceSoon();
    }

    void advanceSoon() {
        links.reactor.schedule(timer, 0);
    }

    @Override
    public void run() {
        while (!waiting.isEmpty()) {
            JoinSender sender = firstWithRoom();
            if (sender != null && sender.mayJoin()) {
                sender.send(waiting.removeFirst());
            } else if (sender == null && !isOpening) {
                openLink();
            } else {
                return;
            }
        }
        if (open.isEmpty() && !isOpening) {
            links.forget(this);
        }
    }

    private @Nullable JoinSender firstWithRoom() {
        for (JoinSender sender : open) {
            if (sender.hasRoom()) {
                return sender;
            }
        }
        return null;
    }

    void ended(JoinSender sender) {
        if (open.remove(sender)) {
            links.historyOf(route.server()).hasSharedLink = !open.isEmpty();
        }
        advanceSoon();
    }

    /** The offer is that of the first waiting connection, so the listener checks it as it does any other. */
    private void openLink() {
        Join first = waiting.getFirst();
        Offer offer = new Offer(first.offer.addresses(), first.offer.required(), true);
        Opening opening = new Opening(first);
        waiting.removeFirst();
        isOpening = true;
        links.dialSharedLink(offer, route.kind(), route.options(), tcp, opening);
    }

    private final class Opening implements LinkCallback {
        private final Join first;
        private final JoinSender sender = new JoinSender(JoinDialer.this);

        Opening(Join first) {
            this.first = first;
        }

        @Override
        public void linked(Link link, Answer answer) {
            isOpening = false;
            advanceSoon();
            if (!answer.shared()) {
                // The listener has taken the offer as one for a link of the connection's own.
                links.historyOf(route.server()).sharingWasDeclined();
                first.outcome.linked(link, answer);
            } else if (sender.start(link)) {
                useSharedLink();
            } else {
                first.outcome.failed(FallbackCause.of(Reason.INTERNAL_ERROR));
            }
        }

        private void useSharedLink() {
            try {
                open.add(sender);
                links.historyOf(route.server()).hasSharedLink = true;
            } catch (Throwable error) {
                // The link closes by itself once it is unused.
                InternalErrors.record(error);
            }
            sender.send(first);
        }

        @Override
        public void failed(FallbackCause why) {
            isOpening = false;
            advanceSoon();
            first.outcome.failed(why);
            while (!OF_ONE_CONNECTION.contains(why.reason()) && !waiting.isEmpty()) {
                waiting.removeFirst().outcome.failed(why);
            }
        }
    }
}
