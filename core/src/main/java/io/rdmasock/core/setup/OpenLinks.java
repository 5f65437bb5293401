package io.rdmasock.core.setup;

import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.InternalErrors;
import io.rdmasock.core.common.LinkKind;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.link.Channel;
import io.rdmasock.core.link.Environment;
import io.rdmasock.core.link.Link;
import io.rdmasock.core.link.LinkInfo;
import io.rdmasock.core.link.LinkStream;
import io.rdmasock.core.link.LinkTerms;
import io.rdmasock.core.link.QueuePair;
import io.rdmasock.core.link.driver.LinkDriver;
import io.rdmasock.core.link.driver.PumpDriver;
import io.rdmasock.core.link.shm.ShmChannel;
import io.rdmasock.core.link.shm.ShmDriver;
import io.rdmasock.core.protocol.StreamConfig;
import io.rdmasock.core.wire.LinkRefusedException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The process's links, within their limit. They are opened and closed on the reactor, and listed on any thread. */
public final class OpenLinks {
    private final LinkManager links;
    private final Environment environment;
    private final StreamConfig config;
    private final Set<LinkDriver> open = ConcurrentHashMap.newKeySet();

    OpenLinks(LinkManager links, Environment environment, StreamConfig config) {
        this.links = links;
        this.environment = environment;
        this.config = config;
    }

    /** Counts a link that is about to be opened. {@link #start} or {@link #cancel} has to follow. */
    void reserve(boolean isRequired) throws LinkRefusedException {
        LinkLimits limits = links.transports.limits();
        if (limits.tryTakeLink(isRequired)) {
            return;
        }
        if (!giveUpIdleLink(null)) {
            throw new LinkRefusedException(Reason.MAX_LINKS, limits.links().used() + " links are in use");
        }
        limits.links().takeAnyway(1);
    }

    /** The link could not be opened. */
    void cancel(LinkKind kind, FallbackCause why) {
        links.transports.limits().links().giveBack(1);
        if (why.reason() == Reason.MAX_PINNED) {
            giveUpIdleLink(kind);
        }
    }

    /** Ends a link of this kind, or of any, that has no stream or only an idle one. Returns false if there is none. */
    private boolean giveUpIdleLink(@Nullable LinkKind kind) {
        for (LinkDriver driver : open) {
            Link link = driver.link();
            if (link.openStreams() == 0 && !driver.isRetired() && (kind == null || link.channel.kind() == kind)) {
                driver.retire(FallbackCause.of(Reason.IDLE));
                return true;
            }
        }
        LinkStream evicted = links.monitor.evictIdle(kind, true);
        if (evicted != null && evicted.link.waits instanceof LinkDriver driver) {
            driver.retire(FallbackCause.of(Reason.IDLE));
        }
        return evicted != null;
    }

    /** Takes over a new channel and its share of the limit. After an error it has closed that, and returns null. */
    @Nullable
    LinkDriver start(Channel channel, boolean isConnector, boolean isShared, LinkDriver.Owner owner) {
        LinkLimits limits = links.transports.limits();
        LinkDriver driver;
        Runnable onClosed;
        try {
            environment.prepare();
            LinkTerms terms = new LinkTerms(isConnector, isShared, config.eagerLimit(), environment);
            LinkDriver made = channel instanceof QueuePair pair
                    ? new PumpDriver(pair, terms, links.reactor)
                    : new ShmDriver((ShmChannel) channel, terms, links.reactor, limits.sharedBlocks(), limits.bells());
            onClosed = () -> {
                if (open.remove(made)) {
                    limits.links().giveBack(1);
                }
            };
            open.add(made);
            driver = made;
        } catch (Throwable error) {
            InternalErrors.record(error);
            channel.close();
            limits.links().giveBack(1);
            return null;
        }
        driver.start(owner, config, onClosed);
        return driver;
    }

    /** Those that may carry many streams, or the others. */
    public List<LinkInfo> list(boolean shared) {
        List<LinkInfo> all = new ArrayList<>();
        for (LinkDriver driver : open) {
            if (driver.link().terms.isShared() == shared) {
                all.add(driver.link().channel.info());
            }
        }
        return all;
    }

    /** Has each link end with its last stream. */
    public void retireAll(FallbackCause why) {
        for (LinkDriver driver : open) {
            driver.retire(why);
        }
    }
}
