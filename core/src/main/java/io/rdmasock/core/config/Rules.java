package io.rdmasock.core.config;

import io.rdmasock.core.common.LinkKind;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Decides which connections may move. The first match wins. Safe for any thread. */
public final class Rules {
    private final List<Rule> all;
    private final List<Rule> ofOtherPrograms;
    private final boolean hasLibsdpLines;
    private final boolean anyRequiresLink;

    Rules(List<Rule> all, List<Rule> ofOtherPrograms, boolean hasLibsdpLines) {
        this.all = List.copyOf(all);
        this.ofOtherPrograms = List.copyOf(ofOtherPrograms);
        this.hasLibsdpLines = hasLibsdpLines;
        boolean requires = false;
        for (Rule rule : all) {
            requires |= rule.policy().required();
        }
        anyRequiresLink = requires;
    }

    public List<Rule> all() {
        return all;
    }

    /** The libsdp rules that name another program. They decide nothing here. */
    public List<Rule> ofOtherPrograms() {
        return ofOtherPrograms;
    }

    public boolean anyRequiresLink() {
        return anyRequiresLink;
    }

    boolean hasLibsdpLines() {
        return hasLibsdpLines;
    }

    /** Whether one rule matches every connection on this side. */
    boolean decidesEverything(Rule.Side side) {
        for (Rule rule : all) {
            if (rule.side() == side
                    && rule.hosts() instanceof Hosts.All
                    && rule.ports().containsAll()
                    && rule.takesAllClients()) {
                return true;
            }
        }
        return false;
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

    /**
     * Looks up, on the calling thread, the host names of the bind rules that could decide about this port. Afterwards
     * {@link #forAccepted} and {@link #mayAccept} never block for that port, so the reactor can call them.
     */
    public void resolveNamesFor(int listenerPort) {
        for (Rule rule : all) {
            if (rule.side() == Rule.Side.BIND && rule.ports().contains(listenerPort)) {
                if (rule.hosts() instanceof Hosts.All && rule.takesAllClients()) {
                    // This rule matches every connection to the port, so no later rule is ever reached.
                    return;
                }
                rule.resolve();
            }
        }
    }

    /** Whether the rules could allow this kind of link for any connection that the listener accepts. */
    public boolean mayAccept(InetSocketAddress listener, LinkKind kind) {
        return !optionsFor(listener, kind).isEmpty();
    }

    /** The options of each rule that could allow this kind of link for a connection that the listener accepts. */
    public List<RdmaOptions> optionsFor(InetSocketAddress listener, LinkKind kind) {
        List<RdmaOptions> options = new ArrayList<>();
        boolean wildcard = listener.getAddress().isAnyLocalAddress();
        for (Rule rule : all) {
            if (rule.side() == Rule.Side.BIND
                    && rule.ports().contains(listener.getPort())
                    && (wildcard || rule.hosts().contains(listener.getAddress().getAddress()))) {
                if (rule.policy().via().allows(kind)) {
                    options.add(rule.policy().rdma());
                }
                if (rule.takesAllClients() && (!wildcard || rule.hosts() instanceof Hosts.All)) {
                    break;
                }
            }
        }
        return options;
    }
}
