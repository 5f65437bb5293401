package io.rdmasock.agent.cli;

import io.rdmasock.agent.startup.InstalledAgent;
import io.rdmasock.core.common.LinkKind;
import io.rdmasock.core.common.NetdevAddress;
import io.rdmasock.core.config.Config;
import io.rdmasock.core.config.ConfigException;
import io.rdmasock.core.config.Policy;
import io.rdmasock.core.config.Rail;
import io.rdmasock.core.config.RdmaOptions;
import io.rdmasock.core.config.Rule;
import io.rdmasock.core.engine.Engine;
import io.rdmasock.core.wire.AddressPair;
import java.io.IOException;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One end of a selftest, once its agent runs and doctor has examined the host.
 *
 * @param control the connection to the other end that stays on TCP
 * @param findings as doctor gave them, for this end's own terminal
 */
record SelftestEnd(
        Probe control, Engine engine, Policy policy, List<Finding> findings, EndReport report, Redactor redactor) {
    /** Greets the other end, and then starts the agent with this one rule. */
    static SelftestEnd start(Probe control, OwnAgent agent, String rule, Redactor redactor)
            throws IOException, ConfigException {
        control.greet(Probe.Dialect.SELFTEST);
        InstalledAgent installed = agent.start(rule);
        List<Rule> rules = Config.of(rule).rules().all();
        List<Finding> findings = Doctor.examine(installed, rules);
        Policy policy = rules.get(0).policy();
        EndReport report = EndReport.of(agent.version(), rule, usedPorts(control, policy), findings, redactor);
        return new SelftestEnd(control, installed.status().engine(), policy, findings, report, redactor);
    }

    private static List<RdmaPort> usedPorts(Probe control, Policy policy) throws IOException {
        InetSocketAddress local = (InetSocketAddress) control.channel.getLocalAddress();
        AddressPair addresses = new AddressPair(local, (InetSocketAddress) control.channel.getRemoteAddress());
        if (policy.via().linkFor(addresses.onOneHost()) != LinkKind.RDMA) {
            return List.of();
        }
        return HostInfo.THIS.usablePorts().stream()
                .filter(port -> port.isActive() && linkAddress(port, policy, local.getAddress()) != null)
                .toList();
    }

    /** The address that a link has on this port, or null if no link would take the port. IPv4 comes first. */
    static @Nullable InetAddress linkAddress(RdmaPort port, Policy policy, InetAddress tcpAddress) {
        RdmaOptions rdma = policy.rdma();
        return HostInfo.THIS.addresses(port).stream()
                .filter(each -> rdma.rails().isEmpty()
                        ? rdma.discovers() || each.address().equals(tcpAddress)
                        : rdma.rails().stream().anyMatch(rail -> isOn(rail, each, tcpAddress)))
                .map(NetdevAddress::address)
                .min(Comparator.comparing(address -> address instanceof Inet6Address))
                .orElse(null);
    }

    /** A rail that is one address is the server's, so the client's port is the one in the same subnet. */
    private static boolean isOn(Rail rail, NetdevAddress own, InetAddress tcpAddress) {
        return rail.isOneAddress()
                ? new NetdevAddress(rail.addressOf(tcpAddress), own.prefixBits())
                        .subnet()
                        .equals(own.subnet())
                : rail.contains(own.address());
    }
}
