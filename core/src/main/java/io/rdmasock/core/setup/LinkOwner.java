package io.rdmasock.core.setup;

import static java.util.Objects.requireNonNull;

import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.connection.Connection;
import io.rdmasock.core.connection.ConnectionListener;
import io.rdmasock.core.link.LinkStream;
import org.jspecify.annotations.Nullable;

/** The part of a connection's listener that both ends share. It has the stream monitored, and closes it in the end. */
abstract class LinkOwner implements ConnectionListener {
    final LinkManager links;

    private volatile @Nullable Connection connection;

    /** Stands for the stream that the connection holds. Guarded by the connection's lock. */
    private LinkMonitor.@Nullable Entry monitored;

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
    public final void willTakeLink(LinkStream stream, boolean isRequired) {
        monitored = links.monitor.add(connection(), stream, isRequired);
    }

    @Override
    public void linkEnded(LinkStream stream, FallbackCause why) {
        LinkMonitor.Entry entry = monitored;
        if (entry != null) {
            if (hasBroken(stream, why)) {
                stream.link.channel.ending(why.reason());
            }
            stream.close();
            links.releaseStream();
            monitored = null;
            entry.end();
        }
    }

    /** Whether the stream has ended with its link, and not before. */
    @SuppressWarnings("ReferenceEquality")
    static boolean hasBroken(LinkStream stream, FallbackCause why) {
        return why == stream.link.failure();
    }
}
