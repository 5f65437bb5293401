package io.rdmasock.agent.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.rdmasock.core.common.IpcLock;
import io.rdmasock.core.common.Log;
import io.rdmasock.core.common.NetdevAddress;
import io.rdmasock.core.config.Device;
import java.io.IOException;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.net.UnknownHostException;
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
    static final HostInfo THIS = new HostInfo(Path.of("/"), HostInfo::askKernel);

    /** Empty if the interface has gone, or is in another network namespace. */
    private static List<NetdevAddress> askKernel(String netdev) {
        try {
            NetworkInterface found = NetworkInterface.getByName(netdev);
            return found == null
                    ? List.of()
                    : found.getInterfaceAddresses().stream()
                            .map(each -> new NetdevAddress(each.getAddress(), each.getNetworkPrefixLength()))
                            .toList();
        } catch (SocketException e) {
            Log.once("addresses", "the addresses of " + netdev + " are unknown: " + e.getMessage());
            return List.of();
        }
    }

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

    /** What /etc/hosts gives for this host's name, without loopback addresses, which peers never use. */
    List<InetAddress> addressesOfHostName() {
        String name = hostName();
        List<InetAddress> found = new ArrayList<>();
        for (List<String> words : rows("etc/hosts")) {
            InetAddress address = words.stream().anyMatch(name::equalsIgnoreCase) ? literal(words.get(0)) : null;
            if (address != null && !address.isLoopbackAddress()) {
                found.add(address);
            }
        }
        return found;
    }

    /** Only texts that the JDK takes as literals get through, since it would look any other up. */
    @SuppressWarnings("AddressSelection")
    private static @Nullable InetAddress literal(String text) {
        String octet = "(25[0-5]|2[0-4]\\d|1?\\d?\\d)";
        try {
            return InetAddress.getByName(text.matches(octet + "(\\." + octet + "){3}") ? text : "[" + text + "]");
        } catch (UnknownHostException noLiteral) {
            return null;
        }
    }

    /** The interfaces of the default routes, IPv4's first. */
    List<String> defaultRouteNetdevs() {
        // The columns are the interface and the mask in one file, and the prefix's length and the interface in the
        // other.
        return Stream.concat(
                        rows("proc/net/route").stream()
                                .filter(row -> row.size() > 7 && row.get(7).equals("00000000"))
                                .map(row -> row.get(0)),
                        rows("proc/net/ipv6_route").stream()
                                .filter(row -> row.size() > 9 && row.get(1).equals("00"))
                                .map(row -> row.get(9)))
                .filter(netdev -> !netdev.equals("lo"))
                .toList();
    }

    /** Whether a socket of this network namespace has the UDP port. */
    boolean hasUdpPort(int port) {
        String suffix = ":%04X".formatted(port);
        return Stream.concat(rows("proc/net/udp").stream(), rows("proc/net/udp6").stream())
                .anyMatch(row -> row.size() > 1 && row.get(1).endsWith(suffix));
    }

    /** Whether an interface answers ARP for the addresses of the others, as Linux does by default. */
    boolean answersArpForAll(String netdev) {
        return Stream.of("all", netdev)
                .allMatch(name -> text(root.resolve("proc/sys/net/ipv4/conf/" + name + "/arp_ignore"))
                        .equals("0"));
    }

    /** The words of each line that has any, without comments. */
    private List<List<String>> rows(String file) {
        return text(root.resolve(file))
                .lines()
                .map(line -> line.replaceFirst("#.*", "").strip())
                .filter(line -> !line.isEmpty())
                .map(line -> List.of(line.split("\\s+", -1)))
                .toList();
    }

    /** The device file through which a port's device is opened, whether or not it exists. */
    Path deviceFile(RdmaPort port) {
        String name = list(root.resolve("sys/class/infiniband_verbs")).stream()
                .filter(entry -> text(entry.resolve("ibdev")).equals(port.device()))
                .map(entry -> entry.getFileName().toString())
                .findFirst()
                .orElse("uverbs for " + port.device());
        return root.resolve("dev/infiniband").resolve(name);
    }

    /** The ports that have a connection manager and that this process may open. libibverbs skips the other files. */
    List<RdmaPort> usablePorts() {
        return ports().stream()
                .filter(port -> port.transport() != RdmaPort.Transport.OTHER && Files.isWritable(deviceFile(port)))
                .toList();
    }

    IpcLock ipcLock() {
        return IpcLock.of(text(root.resolve("proc/self/status")), text(root.resolve("proc/self/uid_map")));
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
