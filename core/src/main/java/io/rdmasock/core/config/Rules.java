package io.rdmasock.core.config;

import io.rdmasock.core.stats.LinkKind;
import java.net.InetSocketAddress;
import java.util.List;

/** Decides which connections may move. The first match wins. Safe for any thread. */
public final class Rules {
    private final List<Rule> connects;
    private final List<Rule> binds;

    Rules(List<Rule> connects, List<Rule> binds) {
        this.connects = List.copyOf(connects);
        this.binds = List.copyOf(binds);
    }

    public int size() {
        return connects.size() + binds.size();
    }

    public Policy forConnect(InetSocketAddress remote) {
        return first(connects, remote);
    }

    public Policy forAccepted(InetSocketAddress local) {
        return first(binds, local);
    }

    private static Policy first(List<Rule> rules, InetSocketAddress end) {
        for (Rule rule : rules) {
            if (rule.matches(end)) {
                return rule.policy();
            }
        }
        return Policy.PLAIN_TCP;
    }

    /** Whether a connection that this listener accepts could be allowed such a link. */
    public boolean mayAccept(InetSocketAddress listener, LinkKind kind) {
        if (!listener.getAddress().isAnyLocalAddress()) {
            return forAccepted(listener).via().allows(kind);
        }
        for (Rule rule : binds) {
            if (rule.ports().contains(listener.getPort())) {
                boolean allows = rule.policy().via().allows(kind);
                if (allows || rule.hosts() instanceof Hosts.All) {
                    return allows;
                }
            }
        }
        return false;
    }
}
