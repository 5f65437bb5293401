package io.rdmasock.core.config;

import io.rdmasock.core.stats.LinkKind;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Decides which connections may move. The first match wins. Safe for any thread. */
public final class Rules {
    private final List<Rule> all;

    Rules(List<Rule> all) {
        this.all = List.copyOf(all);
    }

    public List<Rule> all() {
        return all;
    }

    public Policy forConnect(InetSocketAddress remote) {
        return policyOf(deciding(Rule.Side.CONNECT, remote, null));
    }

    public Policy forAccepted(InetSocketAddress local, InetAddress client) {
        return policyOf(deciding(Rule.Side.BIND, local, client));
    }

    private static Policy policyOf(@Nullable Rule rule) {
        return rule == null ? Policy.PLAIN_TCP : rule.policy();
    }

    public @Nullable Rule deciding(Rule.Side side, InetSocketAddress server, @Nullable InetAddress client) {
        for (Rule rule : all) {
            if (rule.side() == side && rule.matches(server, client)) {
                return rule;
            }
        }
        return null;
    }

    /** Whether a connection that this listener accepts could be allowed such a link. */
    public boolean mayAccept(InetSocketAddress listener, LinkKind kind) {
        boolean wildcard = listener.getAddress().isAnyLocalAddress();
        for (Rule rule : all) {
            if (rule.side() == Rule.Side.BIND
                    && rule.ports().contains(listener.getPort())
                    && (wildcard || rule.hosts().contains(listener.getAddress().getAddress()))) {
                boolean allows = rule.policy().via().allows(kind);
                boolean coversAll = rule.takesAllClients() && (!wildcard || rule.hosts() instanceof Hosts.All);
                if (allows || coversAll) {
                    return allows;
                }
            }
        }
        return false;
    }
}
