package io.rdmasock.core.setup;

import io.rdmasock.core.common.Backoff;
import io.rdmasock.core.common.Clock;
import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.Reason;
import java.net.InetSocketAddress;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Remembers the servers that take no link, so that each new connection need not ask. Owned by the reactor. */
final class RefusalCache {
    private static final int MAX_SERVERS = 1024;
    private static final Set<Reason> OF_THE_SERVER = EnumSet.of(
            Reason.NO_AGENT,
            Reason.NO_ANSWER,
            Reason.NO_RDMA,
            Reason.NO_ROUTE,
            Reason.NOT_IN_SHM_DIR,
            Reason.WRONG_DEVICE,
            Reason.PATH_MTU,
            Reason.IWARP,
            Reason.REFUSED_BY_RULE,
            Reason.OTHER_VERSION,
            Reason.WRONG_OWNER,
            Reason.UNMAPPED_OWNER);

    private final Map<InetSocketAddress, Refusal> byServer = new LinkedHashMap<>() {
        @Override
        protected boolean removeEldestEntry(Map.Entry<InetSocketAddress, Refusal> eldest) {
            return size() > MAX_SERVERS;
        }
    };

    private record Refusal(FallbackCause why, Backoff backoff) {}

    /** The server's last answer, unless it is time to ask again. */
    @Nullable
    FallbackCause recall(InetSocketAddress server) {
        Refusal refusal = byServer.get(server);
        return refusal != null && Clock.now() < refusal.backoff().until() ? refusal.why() : null;
    }

    void remember(InetSocketAddress server, FallbackCause why) {
        if (!OF_THE_SERVER.contains(why.reason())) {
            return;
        }
        Refusal before = byServer.remove(server);
        Backoff backoff = before == null ? new Backoff() : before.backoff();
        backoff.failed(Clock.now());
        byServer.put(server, new Refusal(why, backoff));
    }

    void clear() {
        byServer.clear();
    }

    void forget(InetSocketAddress server) {
        byServer.remove(server);
    }
}
