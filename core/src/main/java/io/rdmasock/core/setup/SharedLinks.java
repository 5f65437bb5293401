package io.rdmasock.core.setup;

import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.InternalErrors;
import io.rdmasock.core.link.Link;
import io.rdmasock.core.link.LinkInfo;
import io.rdmasock.core.link.shared.SharedLink;
import io.rdmasock.core.protocol.Environment;
import io.rdmasock.core.protocol.StreamConfig;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The process's open shared links. They are opened and closed on the reactor, and listed on any thread. */
public final class SharedLinks {
    private final LinkManager links;
    private final Environment environment;
    private final StreamConfig config;
    private final Set<SharedLink> open = ConcurrentHashMap.newKeySet();

    SharedLinks(LinkManager links, Environment environment, StreamConfig config) {
        this.links = links;
        this.environment = environment;
        this.config = config;
    }

    /** Takes over a new link and its share of the limit. After an error it has closed the link, and returns null. */
    @Nullable
    SharedLink open(Link link, boolean isConnector, SharedLink.Owner owner) {
        SharedLink shared;
        try {
            shared = new SharedLink(link, isConnector, environment, links.reactor, config, owner);
            open.add(shared);
        } catch (Throwable error) {
            InternalErrors.record(error);
            links.close(link, LinkUse.SHARED);
            return null;
        }
        shared.start();
        return shared;
    }

    /** A second call does nothing. */
    void ended(SharedLink shared) {
        if (open.remove(shared)) {
            links.transports.limits().of(LinkUse.SHARED).giveBack(1);
        }
    }

    public List<LinkInfo> list() {
        List<LinkInfo> all = new ArrayList<>();
        for (SharedLink shared : open) {
            all.add(shared.link.info());
        }
        return all;
    }

    public void endAll(FallbackCause why) {
        for (SharedLink shared : open) {
            shared.multiplexer.fail(why);
        }
    }
}
