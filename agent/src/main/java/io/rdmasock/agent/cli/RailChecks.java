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

/** Holds the rules' rails and discovery ports against the host's networks. It reads files only, and looks no name up. */
final class RailChecks {
    private static final String CHECK = "rail";
    private static final String DISCOVERY = "discovery";

    private final HostInfo host;
    private final List<RdmaPort> ports;
    private final Set<String> netdevs = new TreeSet<>();
    private final List<NetdevAddress> addresses = new ArrayList<>();

    /** @param ports those that links can use */
    RailChecks(HostInfo host, List<RdmaPort> ports) {
        this.host = host;
        this.ports = ports;
        for (RdmaPort port : ports) {
            netdevs.addAll(port.netdevs());
            addresses.addAll(host.addresses(port));
        }
    }

    List<Finding> of(List<Rule> rules) {
        List<Finding> findings = new ArrayList<>();
        for (Rule rule : rules) {
            rule.policy().rdma().rails().forEach(rail -> findings.addAll(check(rule, rail)));
            if (rule.policy().rdma().discovers()) {
                findings.add(checkDiscovery(rule));
            }
        }
        if (rules.stream().noneMatch(rule -> rule.policy().rdma().leavesTcpNetwork())) {
            findings.addAll(suggestion());
        }
        findings.addAll(checkArp());
        return findings.stream().distinct().toList();
    }

    private Finding checkDiscovery(Rule rule) {
        int port = rule.policy().rdma().discoveryPort();
        if (addresses.isEmpty()) {
            return Finding.fault(
                    DISCOVERY,
                    "a rule gives discovery-port, and no RDMA interface here has an address",
                    "give one an address; a pod needs a second network for that");
        }
        if (rule.side() == Rule.Side.CONNECT) {
            return Finding.ok(DISCOVERY, "servers are asked for their RDMA addresses at UDP port " + port);
        }
        return host.hasUdpPort(port)
                ? Finding.warning(
                        DISCOVERY,
                        "UDP port " + port + " is taken",
                        "unless the server itself has it, choose another discovery-port: each process needs its own")
                : Finding.ok(DISCOVERY, "UDP port " + port + " is free, and this host has addresses in " + subnets());
    }

    /** A peer can then take one port's address for the other's. iWARP is TCP, and does not mind. */
    private List<Finding> checkArp() {
        List<RdmaPort> withIpv4 = ports.stream()
                .filter(port -> port.transport() != RdmaPort.Transport.IWARP)
                .filter(port -> host.addresses(port).stream().anyMatch(each -> each.address() instanceof Inet4Address))
                .toList();
        List<String> answering = withIpv4.stream()
                .flatMap(port -> port.netdevs().stream())
                .filter(host::answersArpForAll)
                .distinct()
                .toList();
        return withIpv4.size() < 2 || answering.isEmpty()
                ? List.of()
                : List.of(Finding.warning(
                        "arp",
                        "several RDMA ports have addresses, and arp_ignore is 0 for " + String.join(", ", answering),
                        "if they are on one switch or fabric, links will fail at times:"
                                + " run \"sysctl net.ipv4.conf.all.arp_ignore=2\""));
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
                : List.of(
                        Finding.warning(
                                CHECK,
                                elsewhere + ", which is not on an RDMA interface",
                                "connections made that way stay on TCP: add rail=" + subnets()
                                        + " to the rules at both ends,"
                                        + " or discovery-port=N if a host's addresses have unrelated host parts, as a pod's do"));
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
