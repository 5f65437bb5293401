package io.rdmasock.core.setup;

import static io.rdmasock.bindings.libc.LibcConstants.RLIMIT_NOFILE;

import io.rdmasock.bindings.libc.Rlimits;
import io.rdmasock.core.common.Clock;
import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.GiveUp;
import io.rdmasock.core.common.LinkKind;
import io.rdmasock.core.common.Quota;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.config.Setting;
import io.rdmasock.core.config.Settings;
import io.rdmasock.core.config.Via;
import io.rdmasock.core.link.Transport;
import io.rdmasock.core.link.shm.ShmFolder;
import io.rdmasock.core.link.shm.ShmTransport;
import io.rdmasock.core.link.verbs.RdmaHost;
import io.rdmasock.core.link.verbs.VerbsTransport;
import io.rdmasock.core.loop.Reactor;
import io.rdmasock.core.loop.Timer;
import io.rdmasock.core.wait.WarmUpYield;
import io.rdmasock.core.wire.AddressPair;
import io.rdmasock.core.wire.LinkRefusedException;
import java.util.EnumMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Makes each transport, and the limits that they share, when first needed. For the reactor, unless a method says
 * otherwise.
 */
final class Transports implements Runnable {
    private static final long LOAD_TIMEOUT_SECONDS = 10;

    private static final String ADVICE = "; if the server is in another container on this host, set shm-dir";

    private final Reactor reactor;
    private final Settings settings;
    private final WarmUpYield warmUp;

    /** Null unless {@code shm-dir} is set. For any thread. */
    final @Nullable ShmFolder folder;

    private final Map<LinkKind, Transport> byKind = new EnumMap<>(LinkKind.class);

    /** The kinds that have been tried. For any thread. */
    private final Set<LinkKind> loaded = ConcurrentHashMap.newKeySet();

    /** Reading the process's limits takes native code. */
    private volatile @Nullable LinkLimits limits;

    private final Timer prepareTimer = new Timer(this);
    private volatile boolean isPreparing;

    private final @Nullable Supplier<@Nullable FallbackCause> firstLinkCheck;
    private @Nullable FallbackCause failedCheck;
    private long checkNanos;

    Transports(
            Reactor reactor,
            Settings settings,
            WarmUpYield warmUp,
            @Nullable Supplier<@Nullable FallbackCause> firstLinkCheck) {
        this.reactor = reactor;
        this.settings = settings;
        this.warmUp = warmUp;
        String path = settings.text(Setting.SHM_DIR);
        folder = path == null ? null : new ShmFolder(path);
        this.firstLinkCheck = firstLinkCheck;
    }

    /** For any thread. Allocates nothing. */
    void prepareSoon() {
        if (!isPreparing) {
            reactor.schedule(prepareTimer, 0);
            isPreparing = true;
        }
    }

    /** For any thread. */
    boolean isPreparing() {
        return isPreparing;
    }

    /** Makes the check that links need. It is slow only the first time. */
    @Override
    public void run() {
        isPreparing = true;
        if (firstLinkCheck != null && failedCheck == null && GiveUp.cause() == null) {
            if (checkNanos == 0 && reactor.hasNatives()) {
                warmUp.begin();
            }
            long start = Clock.now();
            failedCheck = firstLinkCheck.get();
            checkNanos = Math.max(checkNanos, Clock.now() - start);
        }
    }

    /** To be called before each link. Throws if this process can have none at all. */
    void check() throws LinkRefusedException {
        run();
        if (failedCheck != null) {
            throw new LinkRefusedException(failedCheck);
        }
    }

    /** How long this process took to get ready for links, which tells how slow a peer may be to do so. */
    long startupNanos() {
        return reactor.loadNanos() + checkNanos;
    }

    /** The kind of link that a client offers, or null if it has none. For any thread. */
    @Nullable
    LinkKind kindFor(Via via, AddressPair addresses) {
        return via.linkFor(addresses.onOneHost()
                || (folder != null && GiveUp.cause() == null && folder.mayHave(addresses.server())));
    }

    /** Returns the transport for {@link #kindFor}'s answer, or throws the reason that helps an operator most. */
    Transport get(@Nullable LinkKind kind, Via via, AddressPair addresses) throws LinkRefusedException {
        if (via == Via.TCP) {
            throw new LinkRefusedException(FallbackCause.of(Reason.REFUSED_BY_RULE));
        }
        if (kind == null) {
            throw folder == null
                    ? new LinkRefusedException(Reason.NO_ROUTE, "via=shm, and the server is on another host" + ADVICE)
                    : new LinkRefusedException(folder.whyWithout(addresses.server()));
        }
        try {
            return get(kind);
        } catch (LinkRefusedException refusal) {
            if (via != Via.AUTO || refusal.why().reason() != Reason.NO_RDMA) {
                throw refusal;
            }
            throw folder == null
                    ? new LinkRefusedException(Reason.NO_RDMA, refusal.why().detail() + ADVICE)
                    : new LinkRefusedException(folder.whyWithout(addresses.server()));
        }
    }

    /** Null until native code is loaded. For any thread. */
    @Nullable
    LinkLimits limitsIfKnown() {
        return reactor.hasNatives() ? limits() : null;
    }

    Transport get(LinkKind kind) throws LinkRefusedException {
        FallbackCause obstacle = GiveUp.cause();
        if (obstacle != null) {
            throw new LinkRefusedException(obstacle);
        }
        Transport transport = byKind.get(kind);
        if (transport == null) {
            // A host that denies the files with the limits is found out before anything listens.
            Quota pinned = limits().pinned();
            transport = kind == LinkKind.SHM
                    ? new ShmTransport(reactor, folder)
                    : VerbsTransport.open(reactor, pinned, settings);
            byKind.put(kind, transport);
        }
        return transport;
    }

    /** Needs native code. For any thread. */
    LinkLimits limits() {
        LinkLimits known = limits;
        return known != null ? known : makeLimits();
    }

    private synchronized LinkLimits makeLimits() {
        LinkLimits known = limits;
        if (known == null) {
            // Finding that limit reads files, which may be what the host has denied.
            long lockable = GiveUp.cause() == null ? RdmaHost.lockableBytes() : 0;
            known = LinkLimits.of(settings, Rlimits.soft(RLIMIT_NOFILE), lockable);
            limits = known;
        }
        return known;
    }

    /** For any thread but the reactor. An interrupt ends the wait, and stays set. */
    void awaitLoaded(LinkKind kind) {
        if (loaded.contains(kind)) {
            return;
        }
        CountDownLatch done = new CountDownLatch(1);
        reactor.after(0, () -> {
            try {
                check();
                get(kind);
            } catch (LinkRefusedException refusal) {
                // The offer meets this refusal too, and reports it.
            } finally {
                done.countDown();
                loaded.add(kind);
            }
        });
        try {
            done.await(LOAD_TIMEOUT_SECONDS, TimeUnit.SECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
