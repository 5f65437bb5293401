package io.rdmasock.agent.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.rdmasock.core.config.Device;
import java.io.IOException;
import java.net.Inet6Address;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads facts about this host from /sys and /proc. Tests give another {@code root}, and other addresses. */
record HostInfo(Path root, Function<String, List<NetdevAddress>> addressesOf) {
    static final HostInfo THIS = new HostInfo(Path.of("/"), NetdevAddress::of);

    /** Empty if there is no such file, or the kernel has no value for it. */
    static String text(Path file) {
        try {
            return Files.readString(file, ISO_8859_1).strip();
        } catch (IOException absent) {
            return "";
        }
    }

    /** Lists shorter names first, which puts numbers in order. */
    static List<Path> list(Path folder) {
        try (Stream<Path> entries = Files.list(folder)) {
            return entries.sorted(Comparator.comparing(
                                    (Path entry) -> entry.toString().length())
                            .thenComparing(Path::toString))
                    .toList();
        } catch (IOException absent) {
            return List.of();
        }
    }

    /** The number that a text such as "100 Gb/sec (4X EDR)" starts with, or 0. */
    static double leadingNumber(String text) {
        Matcher number = Pattern.compile("\\d+(\\.\\d+)?").matcher(text);
        return number.lookingAt() ? Double.parseDouble(number.group()) : 0;
    }

    List<RdmaPort> ports() {
        List<RdmaPort> ports = new ArrayList<>();
        for (Path device : list(root.resolve("sys/class/infiniband"))) {
            list(device.resolve("ports")).forEach(port -> ports.add(new RdmaPort(device, port)));
        }
        return ports;
    }

    /** The addresses of a port's interfaces, without the link-local ones, which every interface has. */
    List<NetdevAddress> addresses(RdmaPort port) {
        return port.netdevs().stream()
                .flatMap(netdev -> addressesOf.apply(netdev).stream())
                .filter(each -> !(each.address() instanceof Inet6Address
                        && each.address().isLinkLocalAddress()))
                .toList();
    }

    /** The name that the kernel has, which takes no look-up. */
    String hostName() {
        return text(root.resolve("proc/sys/kernel/hostname"));
    }

    int interfaceMtu(String netdev) {
        return (int) leadingNumber(text(root.resolve("sys/class/net/" + netdev + "/mtu")));
    }

    /** The port with this name, as in mlx5_0:1. */
    @Nullable
    RdmaPort port(String name) {
        return ports().stream()
                .filter(port -> port.name().equals(name))
                .findFirst()
                .orElse(null);
    }

    boolean has(Device wanted) {
        return ports().stream().anyMatch(port -> wanted.covers(port.asDevice()));
    }

    /** The first CPU's frequency governor; empty where the kernel does not manage its speed. */
    String governor() {
        return text(root.resolve("sys/devices/system/cpu/cpu0/cpufreq/scaling_governor"));
    }

    /** A soft limit by its name in /proc, such as "open files". */
    long limit(String name) {
        Matcher line = Pattern.compile("Max " + name + " +(\\d+)").matcher(text(root.resolve("proc/self/limits")));
        return line.find() ? Long.parseLong(line.group(1)) : Long.MAX_VALUE;
    }
}
