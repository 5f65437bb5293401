package io.rdmasock.agent.cli;

import io.rdmasock.core.config.Device;
import io.rdmasock.core.config.Rule;
import io.rdmasock.core.link.verbs.PortMtu;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The checks of the host's limits, devices and ports. */
final class HostChecks {
    private static final long RECOMMENDED_MEMLOCK = 256 << 20;
    private static final long MEMLOCK_OF_ONE_LINK = 512 << 10;
    private static final long RECOMMENDED_DESCRIPTORS = 4096;

    private final HostInfo host;
    private final List<Finding> findings = new ArrayList<>();

    private HostChecks(HostInfo host) {
        this.host = host;
    }

    static List<Finding> of(HostInfo host, List<Rule> rules, Function<RdmaPort, @Nullable PortMtu> mtus) {
        HostChecks checks = new HostChecks(host);
        List<RdmaPort> ports = host.ports();
        checks.checkDescriptors();
        checks.checkGovernor();
        checks.checkDevices(ports, rules);
        if (!ports.isEmpty()) {
            checks.checkAccess();
            checks.checkMemlock();
            boolean anyActive = ports.stream().anyMatch(HostChecks::isActive);
            ports.forEach(port -> checks.checkPort(port, anyActive, mtus.apply(port)));
        }
        return checks.findings;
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

    private void checkDevices(List<RdmaPort> ports, List<Rule> rules) {
        List<String> names = ports.stream().map(RdmaPort::device).distinct().toList();
        List<Device> named = rules.stream()
                .map(rule -> rule.policy().device())
                .filter(Objects::nonNull)
                .distinct()
                .toList();
        if (names.isEmpty()) {
            findings.add(Finding.warning(
                    "devices",
                    "there is no RDMA device, so only connections within this host can move",
                    "load the adapter's driver; in a container, use the host's network and pass /dev/infiniband in"));
        } else {
            expect(
                    names.size() == 1 || !named.isEmpty(),
                    Finding.warning(
                            "devices",
                            String.join(", ", names),
                            "no rule names one, so each connection takes the one that owns its local address: add device=NAME to be told when that is another"));
        }
        for (Device device : named) {
            if (!host.has(device)) {
                findings.add(Finding.fault(
                        "devices", "a rule names " + device + ", which is not here", "take a name from \"devices\""));
            }
        }
    }

    private void checkAccess() {
        Path folder = host.root().resolve("dev/infiniband");
        List<Path> files = new ArrayList<>(List.of(folder.resolve("rdma_cm")));
        HostInfo.list(host.root().resolve("sys/class/infiniband_verbs")).stream()
                .map(entry -> entry.getFileName().toString())
                .filter(name -> name.startsWith("uverbs"))
                .forEach(name -> files.add(folder.resolve(name)));
        if (files.size() == 1) {
            files.add(folder.resolve("uverbs0"));
        }
        for (Path file : files) {
            String state =
                    Files.isWritable(file) ? " is writable" : Files.exists(file) ? " is not writable" : " is missing";
            expect(
                    Files.isWritable(file),
                    Finding.fault(
                            "access",
                            file + state,
                            "run \"modprobe -a rdma_ucm ib_uverbs\" and give this user access; in a container, pass /dev/infiniband in"));
        }
    }

    private void checkMemlock() {
        long limit = host.limit("locked memory");
        expect(
                limit >= RECOMMENDED_MEMLOCK,
                new Finding(
                        "memlock",
                        limit < MEMLOCK_OF_ONE_LINK ? Finding.Level.FAULT : Finding.Level.WARNING,
                        "the locked-memory limit is " + (limit == Long.MAX_VALUE ? "unlimited" : Sizes.text(limit)),
                        "a link locks up to 2.3 MiB: raise it with \"ulimit -l unlimited\" or LimitMEMLOCK=infinity"));
    }

    private static boolean isActive(RdmaPort port) {
        return port.ofPort("state").equals("ACTIVE");
    }

    private void checkPort(RdmaPort port, boolean anyActive, @Nullable PortMtu mtu) {
        expect(
                isActive(port),
                new Finding(
                        "port",
                        anyActive ? Finding.Level.WARNING : Finding.Level.FAULT,
                        port.name() + " is " + port.ofPort("state"),
                        port.ofPort("state").equals("INIT")
                                ? "start a subnet manager, such as opensm"
                                : "check its cable, and bring its interface up"));
        if (!isActive(port)) {
            return;
        }
        if (mtu != null) {
            expect(
                    mtu.active() == mtu.max(),
                    Finding.warning(
                            "mtu",
                            port.name() + " has an MTU of " + mtu.active() + " of a possible " + mtu.max(),
                            "on RoCE, give the interface and the switches an MTU of 4200 or more; on InfiniBand, see the subnet manager"));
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
