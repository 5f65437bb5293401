package io.rdmasock.core.connection;

import static io.rdmasock.bindings.LibcConstants.RLIMIT_MEMLOCK;
import static io.rdmasock.bindings.LibcConstants.RLIMIT_NOFILE;

import io.rdmasock.bindings.Rlimits;
import io.rdmasock.core.config.Device;
import io.rdmasock.core.config.Policy;
import io.rdmasock.core.config.Settings;
import io.rdmasock.core.handshake.Answer;
import io.rdmasock.core.handshake.Ends;
import io.rdmasock.core.handshake.Offer;
import io.rdmasock.core.handshake.Refusal;
import io.rdmasock.core.link.Link;
import io.rdmasock.core.link.Reactor;
import io.rdmasock.core.link.Transport;
import io.rdmasock.core.link.shm.ShmTransport;
import io.rdmasock.core.link.verbs.VerbsTransport;
import io.rdmasock.core.stats.Cause;
import io.rdmasock.core.stats.LinkKind;
import io.rdmasock.core.stats.Reason;
import io.rdmasock.core.stream.Stream;
import java.net.InetSocketAddress;
import java.util.EnumMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Opens and closes links within the budget. Links are opened on the agent's thread, and closed on any. */
final class Links {
    private static final long LOAD_PATIENCE_SECONDS = 10;

    final Sweeper sweeper;
    private final Set<LinkKind> loaded = ConcurrentHashMap.newKeySet();

    private final Reactor reactor;
    private final Settings settings;
    /** Made with the first transport, since reading the limits takes native code. */
    private volatile @Nullable Budget budget;
    // While either is set, no link is opened.
    volatile boolean exiting;
    volatile boolean switchedOff;

    // Owned by the agent's thread.
    private final Map<LinkKind, Transport> transports = new EnumMap<>(LinkKind.class);
    private final Refusals refusals = new Refusals();

    /** A step that opens a link, unless it throws. */
    private interface Opening {
        void start(Transport.Outcome outcome) throws Refusal;
    }

    Links(Reactor reactor, Settings settings) {
        this.reactor = reactor;
        this.settings = settings;
        sweeper = new Sweeper(reactor);
    }

    @Nullable
    Reason suspended() {
        return exiting ? Reason.EXITED : switchedOff ? Reason.SWITCHED_OFF : null;
    }

    Transport transport(LinkKind kind) throws Refusal {
        Cause withoutNatives = reactor.withoutNatives();
        if (withoutNatives != null) {
            throw new Refusal(withoutNatives);
        }
        Transport transport = transports.get(kind);
        if (transport == null) {
            transport = kind == LinkKind.SHM
                    ? new ShmTransport(reactor, budget().sharedBulk())
                    : new VerbsTransport(reactor, budget().pinned());
            transports.put(kind, transport);
        }
        return transport;
    }

    /** For any thread but the agent's. An interrupt ends the wait, and stays set. */
    void awaitLoaded(LinkKind kind) {
        if (loaded.contains(kind)) {
            return;
        }
        CountDownLatch done = new CountDownLatch(1);
        reactor.after(0, () -> {
            try {
                transport(kind);
            } catch (Refusal refusal) {
                // The offer meets the same one.
            } finally {
                loaded.add(kind);
                done.countDown();
            }
        });
        try {
            done.await(LOAD_PATIENCE_SECONDS, TimeUnit.SECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    boolean hasAmpleRoom() {
        return reactor.withoutNatives() == null && budget().links().used() < budget().preferredLinks() / 2;
    }

    private Budget budget() {
        Budget known = budget;
        if (known == null) {
            known = Budget.of(settings, Rlimits.soft(RLIMIT_NOFILE), Rlimits.soft(RLIMIT_MEMLOCK));
            budget = known;
        }
        return known;
    }

    /** {@code outcome} hears exactly once. */
    void dial(Ends ends, Policy policy, Transport.Outcome outcome) {
        InetSocketAddress server = ends.server();
        Cause remembered = policy.required() ? null : refusals.recall(server);
        if (remembered != null) {
            outcome.failed(remembered);
            return;
        }
        Transport.Outcome remembering = new Transport.Outcome() {
            @Override
            public void linked(Link link, Answer answer) {
                refusals.forget(server);
                outcome.linked(link, answer);
            }

            @Override
            public void failed(Cause why) {
                refusals.remember(server, why);
                outcome.failed(why);
            }
        };
        try {
            LinkKind kind = policy.via().linkFor(ends.onOneHost());
            if (kind == null) {
                throw new Refusal(Reason.NO_ROUTE, "via=shm, and the server is on another host");
            }
            Transport transport = transport(kind);
            Offer offer = new Offer(ends, policy.required());
            open(kind, offer, remembering, counted -> transport.dial(offer, policy.device(), counted));
        } catch (Refusal refusal) {
            remembering.failed(refusal.why());
        }
    }

    /** {@code outcome} hears exactly once, unless this throws. */
    void accept(LinkKind kind, Transport.Call call, Answer answer, @Nullable Device device, Transport.Outcome outcome)
            throws Refusal {
        open(kind, call.offer(), outcome, counted -> call.accept(answer, device, counted));
    }

    private void open(LinkKind kind, Offer offer, Transport.Outcome outcome, Opening opening) throws Refusal {
        Reason obstacle = suspended();
        if (obstacle != null) {
            throw new Refusal(Cause.of(obstacle));
        }
        if (!budget().tryTakeLink(offer.required())) {
            sweeper.makeRoom(kind, true);
            if (!budget().tryTakeLink(offer.required())) {
                throw new Refusal(Reason.MAX_LINKS, budget().links().used() + " links are in use");
            }
        }
        try {
            opening.start(new Transport.Outcome() {
                @Override
                public void linked(Link link, Answer answer) {
                    outcome.linked(link, answer);
                }

                @Override
                public void failed(Cause why) {
                    openingFailed(kind, why);
                    outcome.failed(why);
                }
            });
        } catch (Refusal refusal) {
            openingFailed(kind, refusal.why());
            throw refusal;
        }
    }

    private void openingFailed(LinkKind kind, Cause why) {
        budget().links().giveBack(1);
        if (why.reason() == Reason.MAX_PINNED) {
            sweeper.makeRoom(kind, false);
        }
    }

    /** Ends a link that no stream has used. */
    void dismiss(Link link, Reason reason) {
        Stream.turnAway(link, reason);
        close(link);
    }

    void close(Link link) {
        link.close();
        budget().links().giveBack(1);
    }
}
