package io.rdmasock.agent.cli;

import io.rdmasock.core.common.Log;
import io.rdmasock.core.config.Device;
import io.rdmasock.core.link.verbs.OpenDevice;
import io.rdmasock.core.link.verbs.PortMtu;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** One port of an RDMA device, by their folders in sysfs. */
record RdmaPort(Path deviceFolder, Path folder) {
    private static final int MAC_DIGITS = 12;

    /** @param type as in "RoCE v2" */
    record Gid(int index, String value, String type, String netdev) {}

    enum Transport {
        INFINIBAND("InfiniBand"),
        ROCE("RoCE"),
        IWARP("iWARP"),
        /** EFA and usNIC, which have no connection manager. */
        OTHER("other");

        final String text;

        Transport(String text) {
            this.text = text;
        }
    }

    String device() {
        return deviceFolder.getFileName().toString();
    }

    int number() {
        return Integer.parseInt(folder.getFileName().toString());
    }

    /** The name as written in a rule's {@code device} option. */
    String name() {
        return asDevice().toString();
    }

    Device asDevice() {
        return new Device(device(), number());
    }

    String ofDevice(String file) {
        return HostInfo.text(deviceFolder.resolve(file));
    }

    /** Reads a file of the port, without the number in front that some files have, as in "4: ACTIVE". */
    String ofPort(String file) {
        return HostInfo.text(folder.resolve(file)).replaceFirst("^\\d+: ", "");
    }

    boolean isActive() {
        return ofPort("state").equals("ACTIVE");
    }

    /** The kernel's name for the driver. A software device has at most its interface's, so its description tells. */
    String driver() {
        String description = ofDevice("node_desc");
        if (description.equals("rxe")) {
            return "rxe";
        }
        if (description.startsWith("Software iWARP")) {
            return "siw";
        }
        Matcher line = Pattern.compile("(?m)^DRIVER=(.+)").matcher(ofDevice("device/uevent"));
        return line.find() ? line.group(1) : "";
    }

    Transport transport() {
        // The numbers are those of ibv_node_type: 1 is a channel adapter, and 4 an RNIC. EFA has 7, "unspecified".
        return switch ((int) HostInfo.leadingNumber(ofDevice("node_type"))) {
            case 1 -> ofPort("link_layer").equals("Ethernet") ? Transport.ROCE : Transport.INFINIBAND;
            case 4 -> Transport.IWARP;
            default -> Transport.OTHER;
        };
    }

    double gigabits() {
        return HostInfo.leadingNumber(ofPort("rate"));
    }

    /** What the PCIe slot can carry after its line coding, or 0 for a device that is in none. */
    double slotGigabits() {
        double transfers = HostInfo.leadingNumber(ofDevice("device/current_link_speed"));
        return transfers
                * (transfers < 8 ? 0.8 : 128.0 / 130)
                * HostInfo.leadingNumber(ofDevice("device/current_link_width"));
    }

    /** Null if the device can't be opened. */
    @Nullable
    PortMtu mtu() {
        try (OpenDevice open = new OpenDevice(device())) {
            return open.mtu(number());
        } catch (IOException | LinkageError e) {
            Log.once("mtu", "the MTU of " + name() + " is unknown: " + e.getMessage());
            return null;
        }
    }

    List<Gid> gids() {
        List<Gid> gids = new ArrayList<>();
        for (Path entry : HostInfo.list(folder.resolve("gids"))) {
            String value = HostInfo.text(entry);
            String index = entry.getFileName().toString();
            // InfiniBand fills unused entries with the subnet's prefix alone. An iWARP GID is a MAC address and zeros.
            boolean isUnused =
                    value.matches("[0:]*") || (value.endsWith("0000:0000:0000:0000") && transport() != Transport.IWARP);
            if (!isUnused) {
                gids.add(new Gid(
                        Integer.parseInt(index),
                        value,
                        ofPort("gid_attrs/types/" + index),
                        ofPort("gid_attrs/ndevs/" + index)));
            }
        }
        return gids;
    }

    /** The port's network interfaces. RoCE lists them with each GID, and IP over InfiniBand under the device. */
    Set<String> netdevs() {
        Set<String> names = new TreeSet<>();
        gids().forEach(gid -> names.add(gid.netdev()));
        for (Path netdev : HostInfo.list(deviceFolder.resolve("device/net"))) {
            if (HostInfo.leadingNumber(HostInfo.text(netdev.resolve("dev_port"))) == number() - 1) {
                names.add(netdev.getFileName().toString());
            }
        }
        if (transport() == Transport.IWARP) {
            // sysfs names no interface for siw. The GID starts with that interface's MAC address.
            for (Path netdev :
                    HostInfo.list(deviceFolder.resolveSibling("../net").normalize())) {
                String mac = HostInfo.text(netdev.resolve("address")).replace(":", "");
                if (mac.length() == MAC_DIGITS
                        && gids().stream()
                                .anyMatch(gid -> gid.value().replace(":", "").startsWith(mac))) {
                    names.add(netdev.getFileName().toString());
                }
            }
        }
        names.remove("");
        return names;
    }

    List<String> addresses() {
        return netdevs().stream()
                .flatMap(netdev -> HostInfo.THIS.addressesOf().apply(netdev).stream())
                .map(each -> each.address().getHostAddress().replaceFirst("%.*", ""))
                .toList();
    }
}
