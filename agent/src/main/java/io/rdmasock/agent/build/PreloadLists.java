package io.rdmasock.agent.build;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Lists what a data path can reach, for the agent's {@code Preloader}. It starts at the hooks and follows the code of the
 * agent's own classes. A list has entries that are separated by a zero byte. Each starts with I for a class to
 * initialise, L for one to load, or S for a string.
 */
final class PreloadLists {
    private static final String AGENT = "io/rdmasock/";
    private static final String ROOT = AGENT + "agent/startup/Hooks";

    private static final String NETTY_ROOT = AGENT + "agent/netty/NettyHooks";

    /** Packages that do their work at start-up or for an operator. */
    private static final List<String> OFF_DATA_PATHS = List.of(
            AGENT + "agent/startup/",
            AGENT + "agent/rewrite/",
            AGENT + "agent/jmx/",
            AGENT + "agent/jfr/",
            AGENT + "core/config/",
            AGENT + "core/control/");

    private static final List<String> RDMA_ONLY = List.of(AGENT + "core/link/verbs/", AGENT + "bindings/verbs/");

    private PreloadLists() {}

    /** Takes the agent's classes by their internal names, and returns the lists by their resource names. */
    static Map<String, byte[]> of(Map<String, byte[]> classes) {
        List<String> withoutRdma = new ArrayList<>(OFF_DATA_PATHS);
        withoutRdma.addAll(RDMA_ONLY);
        Map<String, byte[]> lists = new LinkedHashMap<>();
        lists.put("preload-shm", list(classes, ROOT, withoutRdma));
        lists.put("preload-rdma", list(classes, ROOT, OFF_DATA_PATHS));
        lists.put("preload-netty", list(classes, NETTY_ROOT, withoutRdma));
        return lists;
    }

    private static byte[] list(Map<String, byte[]> classes, String root, List<String> skipped) {
        Set<String> entries = new LinkedHashSet<>();
        List<String> followed = new ArrayList<>(List.of(root));
        for (int i = 0; i < followed.size(); i++) {
            entries.add("I" + followed.get(i).replace('/', '.'));
            References references = new References(requireNonNull(classes.get(followed.get(i))));
            references.strings.stream().filter(text -> text.indexOf(0) < 0).forEach(text -> entries.add("S" + text));
            for (String name : references.classes) {
                if (!classes.containsKey(name) || skipped.stream().anyMatch(name::startsWith)) {
                    entries.add("L" + name.replace('/', '.'));
                } else if (!followed.contains(name)) {
                    followed.add(name);
                }
            }
        }
        // jnr is used only by commands, and to name an errno in a message.
        entries.removeIf(entry -> entry.startsWith("Ljnr."));
        return String.join("\0", entries).getBytes(UTF_8);
    }
}
