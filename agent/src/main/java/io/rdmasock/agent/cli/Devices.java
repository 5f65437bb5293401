package io.rdmasock.agent.cli;

import io.rdmasock.core.link.verbs.PortMtu;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;

@Command(name = "devices", description = "List the RDMA devices and their ports.")
final class Devices extends Subcommand {
    @Override
    int run() throws IOException {
        List<Map<String, Object>> all = new ArrayList<>();
        for (RdmaPort port : HostInfo.THIS.ports()) {
            all.add(show(port));
        }
        if (all.isEmpty()) {
            throw new IOException(
                    "no RDMA device in /sys/class/infiniband; only connections within this host can move");
        }
        printJson(Map.of("ports", all));
        return 0;
    }

    private Map<String, Object> show(RdmaPort port) {
        Map<String, Object> fields = new LinkedHashMap<>();
        fields.put("device", port.device());
        fields.put("port", port.number());
        print(port.name());
        show(fields, "guid", "node GUID", port.ofDevice("node_guid"));
        show(fields, "firmware", "firmware", port.ofDevice("fw_ver"));
        show(fields, "state", "state", port.ofPort("state"));
        show(fields, "physicalState", "physical state", port.ofPort("phys_state"));
        show(fields, "linkLayer", "link layer", port.ofPort("link_layer"));
        show(fields, "speed", "speed", port.ofPort("rate"));
        PortMtu mtu = port.mtu();
        show(fields, "activeMtu", "active MTU", mtu == null ? null : mtu.active());
        show(fields, "maxMtu", "maximum MTU", mtu == null ? null : mtu.max());
        String node = port.ofDevice("device/numa_node");
        show(fields, "numaNode", "NUMA node", node.matches("\\d+") ? Integer.valueOf(node) : null);
        show(fields, "interfaces", "interfaces", List.copyOf(port.netdevs()));
        show(fields, "addresses", "addresses", port.addresses());
        List<Map<String, Object>> gids = new ArrayList<>();
        for (RdmaPort.Gid gid : port.gids()) {
            printField("GID " + gid.index(), gid.value() + "  " + gid.type() + "  " + gid.netdev());
            gids.add(new TreeMap<>(
                    Map.of("index", gid.index(), "gid", gid.value(), "type", gid.type(), "interface", gid.netdev())));
        }
        fields.put("gids", gids);
        return fields;
    }

    private void show(Map<String, Object> fields, String name, String label, @Nullable Object value) {
        fields.put(name, value);
        String text = value instanceof List<?> list
                ? list.stream().map(String::valueOf).collect(Collectors.joining(", "))
                : Objects.toString(value, "");
        printField(label, text.isEmpty() ? "-" : text);
    }

    private void printField(String label, String text) {
        print("  %-16s %s".formatted(label, text));
    }
}
