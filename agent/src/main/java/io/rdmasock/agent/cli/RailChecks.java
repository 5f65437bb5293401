package io.rdmasock.agent.cli;

import io.rdmasock.core.common.NetdevAddress;
import io.rdmasock.core.config.Rail;
import io.rdmasock.core.config.Rule;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Holds the rules' rails against the host's networks. It reads files only, and looks no name up. */
final class RailChecks {
    private static final String CHECK = "rail";

    private final HostInfo host;
    private final Set<String> netdevs = new TreeSet<>();
    private final List<NetdevAddress> addresses = new ArrayList<>();

    /** @param ports those that links can use */
    RailChecks(HostInfo host, List<RdmaPort> ports) {
        this.host = host;
        for (RdmaPort port : ports) {
            netdevs.addAll(port.netdevs());
            addresses.addAll(host.addresses(port));
        }
    }

    List<Finding> of(List<Rule> rules) {
        List<Finding> findings = new ArrayList<>();
        for (Rule rule : rules) {
            rule.policy().rdma().rails().forEach(rail -> findings.addAll(check(rule, rail)));
        }
        boolean hasRail =
                rules.stream().anyMatch(rule -> !rule.policy().rdma().rails().isEmpty());
        return hasRail ? findings.stream().distinct().toList() : suggestion();
    }

    private List<Finding> check(Rule rule, Rail rail) {
        if (rule.side() == Rule.Side.CONNECT && rail.isOneAddress()) {
            // That is the server's address, and any of this host's networks may lead to it.
            return List.of();
        }
        if (addresses.stream().anyMatch(each -> rail.contains(each.address()))) {
            return List.of(Finding.ok(CHECK, "an RDMA interface is in the rail " + rail));
        }
        // A routed rail can be the other end's subnet, but a server needs one of its own to listen on.
        boolean cannotListen = rule.side() == Rule.Side.BIND
                && addresses.stream().noneMatch(each -> rule.policy().rdma().isOnRail(each.address()));
        return List.of(new Finding(
                CHECK,
                cannotListen ? Finding.Level.FAULT : Finding.Level.WARNING,
                "a rule names the rail " + rail + ", and no RDMA interface here is in it",
                addresses.isEmpty()
                        ? "give an RDMA interface an address in it"
                        : "unless a router leads to it, take one of this host's RDMA networks: " + subnets()));
    }

    private List<Finding> suggestion() {
        String elsewhere = addresses.isEmpty() ? null : whatLeadsElsewhere();
        return elsewhere == null
                ? List.of()
                : List.of(Finding.warning(
                        CHECK,
                        elsewhere + ", which is not on an RDMA interface",
                        "connections made that way stay on TCP: add rail=" + subnets() + " to the rules at both ends"));
    }

    /** Peers connect to the host's name, so that decides where /etc/hosts has it. */
    private @Nullable String whatLeadsElsewhere() {
        List<InetAddress> named = host.addressesOfHostName();
        if (!named.isEmpty()) {
            return addresses.stream().anyMatch(each -> named.contains(each.address()))
                    ? null
                    : "this host's name leads to " + named.get(0).getHostAddress();
        }
        List<String> routes = host.defaultRouteNetdevs();
        return routes.isEmpty() || !Collections.disjoint(routes, netdevs)
                ? null
                : "the default route goes through " + routes.get(0);
    }

    /** One family is enough, since an interface's IPv6 subnet is the same rail as its IPv4 one. */
    private String subnets() {
        boolean hasIpv4 = addresses.stream().anyMatch(each -> each.address() instanceof Inet4Address);
        return addresses.stream()
                .filter(each -> each.address() instanceof Inet4Address == hasIpv4)
                .map(NetdevAddress::subnet)
                .distinct()
                .collect(Collectors.joining(","));
    }
}
