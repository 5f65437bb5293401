package io.rdmasock.core.setup;

import static java.util.Objects.requireNonNull;

import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.connection.Connection;
import io.rdmasock.core.connection.ConnectionListener;
import io.rdmasock.core.link.Link;
import io.rdmasock.core.link.SharedNotifier;
import io.rdmasock.core.metrics.Traffic;
import org.jspecify.annotations.Nullable;

/** The part of a connection's listener that both ends share. It has the link monitored, and closes it in the end. */
abstract class LinkOwner implements ConnectionListener {
    final LinkManager links;

    private volatile @Nullable Connection connection;

    /** Stands for the link that the connection holds. Guarded by the connection's lock. */
    private LinkMonitor.@Nullable Entry monitored;

    /** Null unless that link is a sublink that the connection may leave. Guarded by the connection's lock. */
    private @Nullable SleepingReader reader;

    LinkOwner(LinkManager links) {
        this.links = links;
    }

    @Override
    public void started(Connection started) {
        connection = started;
    }

    /** Only once the connection has started. */
    final Connection connection() {
        return requireNonNull(connection);
    }

    @Override
    public final void willTakeLink(Link link, boolean isRequired) {
        reader = link.sharedLink() != null && links.sharing == SharingPolicy.Mode.AUTO ? new SleepingReader() : null;
        monitored = links.monitor.add(connection(), link, isRequired);
    }

    @Override
    public @Nullable Reason reviewLink(Link link, Traffic traffic, int periods) {
        SharedNotifier shared = link.sharedLink();
        if (reader == null || shared == null) {
            return null;
        }
        reader.review(traffic, shared.relaysWakeUps());
        return reader.isSlowerThanTcp() ? Reason.BLOCKING_READER : null;
    }

    @Override
    public void linkEnded(Link link, FallbackCause why) {
        LinkMonitor.Entry entry = monitored;
        if (entry != null) {
            link.ending(why.reason());
            links.close(link, LinkManager.useOf(link));
            monitored = null;
            entry.end();
        }
    }
}
