package io.rdmasock.core.connection;

import io.rdmasock.core.link.Reactor;
import io.rdmasock.core.stats.Cause;
import io.rdmasock.core.stats.Reason;
import java.net.InetSocketAddress;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Remembers the servers that take no link, so that each new connection need not ask. For the agent's thread. */
final class Refusals {
    private static final int MAX_SERVERS = 1024;
    private static final Set<Reason> OF_THE_SERVER = EnumSet.of(
            Reason.NO_AGENT,
            Reason.NO_ANSWER,
            Reason.NO_RDMA,
            Reason.NO_ROUTE,
            Reason.WRONG_DEVICE,
            Reason.REFUSED_BY_RULE,
            Reason.OTHER_VERSION,
            Reason.WRONG_OWNER);

    private final Map<InetSocketAddress, Memo> byServer = new LinkedHashMap<>();

    private record Memo(Cause why, Backoff backoff) {}

    /** The server's last answer, unless it is time to ask again. */
    @Nullable
    Cause recall(InetSocketAddress server) {
        Memo memo = byServer.get(server);
        return memo != null && Reactor.now() < memo.backoff().until() ? memo.why() : null;
    }

    void remember(InetSocketAddress server, Cause why) {
        if (!OF_THE_SERVER.contains(why.reason())) {
            return;
        }
        Memo before = byServer.remove(server);
        Backoff backoff = before == null ? new Backoff() : before.backoff();
        backoff.failed(Reactor.now());
        byServer.put(server, new Memo(why, backoff));
        if (byServer.size() > MAX_SERVERS) {
            byServer.remove(byServer.keySet().iterator().next());
        }
    }

    void forget(InetSocketAddress server) {
        byServer.remove(server);
    }
}
