package io.rdmasock.agent.cli;

import io.rdmasock.core.common.IpcLock;
import io.rdmasock.core.config.Device;
import io.rdmasock.core.config.RdmaOptions;
import io.rdmasock.core.config.Rule;
import io.rdmasock.core.link.verbs.PortMtu;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The checks of the host's limits, devices and ports. */
final class HostChecks {
    private static final long RECOMMENDED_MEMLOCK = 256 << 20;
    /** Links get three quarters of the limit, and the smallest needs 428 KiB on hardware. */
    private static final long MEMLOCK_OF_ONE_LINK = 576 << 10;

    private static final String ACCESS_REMEDY =
            "run \"modprobe -a rdma_ucm ib_uverbs\" and give this user access; in a container, pass /dev/infiniband in";
    private static final long RECOMMENDED_DESCRIPTORS = 4096;
    private static final int IWPMD_PORT = 3935;

    private final HostInfo host;
    private final List<Rule> rules;
    private final List<Finding> findings = new ArrayList<>();

    private HostChecks(HostInfo host, List<Rule> rules) {
        this.host = host;
        this.rules = rules;
    }

    static List<Finding> of(HostInfo host, List<Rule> rules, Function<RdmaPort, @Nullable PortMtu> mtus) {
        HostChecks checks = new HostChecks(host, rules);
        checks.checkDescriptors();
        checks.checkGovernor();
        checks.checkDevices();
        if (host.ports().stream().anyMatch(HostChecks::hasConnectionManager)) {
            checks.checkAccess();
            checks.checkIwarp();
            checks.checkMemlock();
        }
        List<RdmaPort> ports = checks.portsForLinks();
        boolean anyActive = ports.stream().anyMatch(RdmaPort::isActive);
        ports.forEach(port -> checks.checkPort(port, anyActive, mtus.apply(port)));
        checks.checkTos(ports);
        checks.findings.addAll(new RailChecks(host, ports).of(rules));
        return checks.findings;
    }

    private static boolean hasConnectionManager(RdmaPort port) {
        return port.transport() != RdmaPort.Transport.OTHER;
    }

    private static boolean isIwarp(RdmaPort port) {
        return port.transport() == RdmaPort.Transport.IWARP;
    }

    private boolean anyRule(Predicate<RdmaOptions> test) {
        return rules.stream().map(rule -> rule.policy().rdma()).anyMatch(test);
    }

    private boolean hasIwarpPort() {
        return anyRule(options -> options.iwarpPort() != RdmaOptions.NO_PORT);
    }

    private List<RdmaPort> portsForLinks() {
        return host.usablePorts().stream()
                .filter(port -> !isIwarp(port) || hasIwarpPort())
                .toList();
    }

    private static List<String> devices(Stream<RdmaPort> ports) {
        return ports.map(RdmaPort::device).distinct().toList();
    }

    private void expect(boolean passed, Finding ifFailed) {
        findings.add(passed ? Finding.ok(ifFailed.check(), ifFailed.text()) : ifFailed);
    }

    private void checkDescriptors() {
        long limit = host.limit("open files");
        expect(
                limit >= RECOMMENDED_DESCRIPTORS,
                Finding.warning(
                        "descriptors",
                        "the limit is " + limit + " open files",
                        "few connections will get a link: raise it with \"ulimit -Hn\" or LimitNOFILE="));
    }

    private void checkGovernor() {
        String governor = host.governor();
        expect(
                governor.isEmpty() || governor.equals("performance"),
                Finding.warning(
                        "governor",
                        governor.isEmpty()
                                ? "the kernel does not manage the CPU's speed"
                                : "the CPU governor is " + governor,
                        "latency will vary: run \"cpupower frequency-set -g performance\""));
    }

    private void checkDevices() {
        List<RdmaPort> ports = host.ports();
        List<String> names = devices(portsForLinks().stream());
        List<Device> named = rules.stream()
                .map(rule -> rule.policy().device())
                .filter(Objects::nonNull)
                .distinct()
                .toList();
        if (ports.isEmpty()) {
            findings.add(Finding.warning(
                    "devices",
                    "there is no RDMA device, so only connections within this host can move",
                    "load the adapter's driver; in a container, use the host's network and pass /dev/infiniband in"));
        } else if (!names.isEmpty()) {
            expect(
                    names.size() == 1 || !named.isEmpty() || anyRule(RdmaOptions::leavesTcpNetwork),
                    Finding.warning(
                            "devices",
                            String.join(", ", names),
                            "no rule names one, so each connection takes the one that owns its local address: add device=NAME to be told when that is another"));
        }
        for (String name : devices(ports.stream().filter(port -> !hasConnectionManager(port)))) {
            findings.add(new Finding(
                    "devices",
                    ports.stream().anyMatch(HostChecks::hasConnectionManager) ? Finding.Level.OK : Finding.Level.FAULT,
                    name + " has no connection manager, like EFA, so links can't use it",
                    "only InfiniBand, RoCE and iWARP devices carry links"));
        }
        for (Device device : named) {
            if (host.usablePorts().stream().noneMatch(port -> device.covers(port.asDevice()))) {
                findings.add(Finding.fault(
                        "devices",
                        "a rule names " + device + ", which "
                                + (host.has(device) ? "this process can't use" : "is not here"),
                        "take a name from \"devices\", of a device whose file in /dev/infiniband is writable"));
            }
        }
    }

    /** One device is enough: a container is often given only one of the host's. */
    private void checkAccess() {
        List<RdmaPort> usable = host.usablePorts();
        Stream<RdmaPort> needed =
                usable.isEmpty() ? host.ports().stream().filter(HostChecks::hasConnectionManager) : usable.stream();
        Stream.concat(Stream.of(host.root().resolve("dev/infiniband/rdma_cm")), needed.map(host::deviceFile))
                .distinct()
                .forEach(this::checkWritable);
        List<String> others =
                devices(host.ports().stream().filter(port -> hasConnectionManager(port) && !usable.contains(port)));
        if (!usable.isEmpty() && !others.isEmpty()) {
            findings.add(Finding.ok("access", "this process was not given " + String.join(", ", others)));
        }
    }

    private void checkWritable(Path file) {
        String state =
                Files.isWritable(file) ? " is writable" : Files.exists(file) ? " is not writable" : " is missing";
        expect(Files.isWritable(file), Finding.fault("access", file + state, ACCESS_REMEDY));
    }

    private void checkIwarp() {
        for (String name : devices(host.usablePorts().stream().filter(HostChecks::isIwarp))) {
            findings.add(
                    hasIwarpPort()
                            ? Finding.ok("iwarp", name + " uses iWARP, and a rule gives iwarp-port")
                            : Finding.warning(
                                    "iwarp",
                                    name + " uses iWARP, and is left alone unless a rule gives iwarp-port",
                                    "to use it, add iwarp-port=N to the rules at both ends, with a TCP port that is free at the server"));
        }
        if (hasIwarpPort() && host.usablePorts().stream().anyMatch(HostChecks::isIwarp)) {
            findings.add(
                    host.hasUdpPort(IWPMD_PORT)
                            ? new Finding(
                                    "iwpmd",
                                    Finding.Level.OK,
                                    "the port mapper iwpmd runs here",
                                    "run it on the other hosts too, and let UDP port 3935 and the TCP ports that it maps pass")
                            : Finding.ok(
                                    "iwpmd",
                                    "the port mapper iwpmd does not run here, so it must not run on the other hosts either"));
        }
    }

    private void checkMemlock() {
        long limit = host.limit("locked memory");
        String text = "the locked-memory limit is " + (limit == Long.MAX_VALUE ? "unlimited" : Sizes.text(limit));
        if (limit != Long.MAX_VALUE && host.ipcLock() == IpcLock.HELD) {
            findings.add(Finding.ok("memlock", text + ", and CAP_IPC_LOCK waives it"));
            return;
        }
        expect(
                limit >= RECOMMENDED_MEMLOCK,
                new Finding(
                        "memlock",
                        limit < MEMLOCK_OF_ONE_LINK ? Finding.Level.FAULT : Finding.Level.WARNING,
                        text,
                        host.ipcLock().remedy()
                                + "; a link locks from 264 KiB (428 KiB on hardware) to about 8 MiB, and \"set max-pinned\" says how much links may lock"));
    }

    /** A note and no warning, since many fabrics have one class for all, or a default that root has set. */
    private void checkTos(List<RdmaPort> ports) {
        if (ports.stream().anyMatch(port -> port.transport() == RdmaPort.Transport.ROCE)
                && !anyRule(options -> options.tos() != RdmaOptions.NO_TOS)) {
            findings.add(
                    new Finding(
                            "tos",
                            Finding.Level.OK,
                            "no rule gives tos=, so RoCE links take the socket's IP_TOS or the port's default class",
                            "if only one class is lossless on this fabric, add its tos=N to the rules; N is four times the DSCP"));
        }
    }

    private void checkPort(RdmaPort port, boolean anyActive, @Nullable PortMtu mtu) {
        expect(
                port.isActive(),
                new Finding(
                        "port",
                        anyActive ? Finding.Level.WARNING : Finding.Level.FAULT,
                        port.name() + " is " + port.ofPort("state"),
                        port.ofPort("state").equals("INIT")
                                ? "start a subnet manager, such as opensm"
                                : "check its cable, and bring its interface up"));
        if (!port.isActive()) {
            return;
        }
        // iWARP runs over TCP, which finds its own segment size.
        if (mtu != null && !isIwarp(port)) {
            expect(
                    mtu.active() == mtu.max(),
                    Finding.warning(
                            "mtu",
                            port.name() + " has an MTU of " + mtu.active() + " of a possible " + mtu.max(),
                            port.transport() == RdmaPort.Transport.ROCE
                                    ? "give the interface and the switches an MTU of 4200 or more"
                                    : "see the subnet manager's settings"));
        }
        if (port.slotGigabits() > 0) {
            expect(
                    port.slotGigabits() >= port.gigabits(),
                    Finding.warning(
                            "pcie",
                            "%s runs at %d Gb/s, and its PCIe slot at %d"
                                    .formatted(
                                            port.name(), Math.round(port.gigabits()), Math.round(port.slotGigabits())),
                            "move the adapter to a slot with more lanes or of a later generation"));
        }
    }
}
