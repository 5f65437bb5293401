package io.rdmasock.core.link.verbs;

import io.rdmasock.core.common.NetdevAddress;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.config.Rail;
import io.rdmasock.core.wire.LinkRefusedException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/** Finds where a server takes offers on each rail. */
final class RailChoice {
    private RailChoice() {}

    /** Without discovery, the server's address on each rail has the host part of its TCP address. */
    static List<RailBalancer.Endpoint> byHostPart(InetSocketAddress server, List<Rail> rails) {
        List<RailBalancer.Endpoint> endpoints = new ArrayList<>();
        for (Rail rail : rails) {
            endpoints.add(endpoint(rail, rail.addressOf(server.getAddress()), server));
        }
        return endpoints;
    }

    /** Chooses among the addresses that the server has named. Never returns none. */
    static List<RailBalancer.Endpoint> discovered(
            InetSocketAddress server, List<NetdevAddress> named, List<Rail> rails, LocalNetworks networks)
            throws LinkRefusedException {
        if (named.isEmpty()) {
            throw new LinkRefusedException(
                    Reason.NO_ROUTE, "the server has no address on an RDMA interface, or none within its rule's rail");
        }
        Set<RailBalancer.Endpoint> endpoints = new LinkedHashSet<>();
        if (rails.isEmpty()) {
            for (NetdevAddress each : likeliest(named, networks)) {
                endpoints.add(endpoint(Rail.of(each), each.address(), server));
            }
        }
        for (Rail rail : rails) {
            for (NetdevAddress each : named) {
                if (rail.contains(each.address())) {
                    endpoints.add(endpoint(rail, each.address(), server));
                }
            }
        }
        if (endpoints.isEmpty()) {
            throw new LinkRefusedException(
                    Reason.NO_ROUTE,
                    "the server's RDMA networks are "
                            + named.stream()
                                    .map(NetdevAddress::subnet)
                                    .distinct()
                                    .toList()
                            + ", and the rule's rail has none of them");
        }
        return List.copyOf(endpoints);
    }

    /**
     * Those in this host's own RDMA subnets, or else all, since a router may lead to them. An interface's IPv6 address is no
     * other rail than its IPv4 one.
     */
    private static List<NetdevAddress> likeliest(List<NetdevAddress> named, LocalNetworks networks) {
        List<NetdevAddress> near = preferring(named, each -> networks.railOf(each.address()) != null);
        return preferring(near, each -> each.address() instanceof Inet4Address);
    }

    private static List<NetdevAddress> preferring(List<NetdevAddress> all, Predicate<NetdevAddress> isBetter) {
        List<NetdevAddress> better = new ArrayList<>(all);
        better.removeIf(isBetter.negate());
        return better.isEmpty() ? all : better;
    }

    private static RailBalancer.Endpoint endpoint(Rail rail, InetAddress address, InetSocketAddress server) {
        return new RailBalancer.Endpoint(rail, new InetSocketAddress(address, server.getPort()));
    }
}
