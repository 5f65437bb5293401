package io.rdmasock.agent.cli;

import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Takes what could identify a site or a person out of texts that go to the peer or into a selftest's report. */
final class Redactor {
    /** Errors can quote anything, and a text has to fit the 64 KiB in which it travels. */
    private static final int MAX_LENGTH = 2000;

    /** A slash after a word or a bracket is a unit, as in Gb/s, or a subnet's prefix. */
    private static final Pattern PATH = Pattern.compile("(?<![\\w\\]])/[^\\s\"',;)]+");
    /** IPv6 addresses, GIDs, GUIDs and MAC addresses, with any zone. */
    private static final Pattern WITH_COLONS =
            Pattern.compile("(?i)(?<![\\w\\]])[0-9a-f]*(:[0-9a-f]*){2,}(\\[address])?(%[\\w.-]+)?");
    /** A JDK's version, as in 17.0.4.1+1, is no address. */
    private static final Pattern IPV4 = Pattern.compile("(?<![\\d.])\\d{1,3}(\\.\\d{1,3}){3}(?![\\d+])");
    /** Keys and buffer addresses, and the GUID or MAC address from which udev can make a device's name. */
    private static final Pattern HEXADECIMAL = Pattern.compile("(?i)0x[0-9a-f]{5,}|(?<=[a-z_-])[0-9a-f]{12,}+");

    /** Such names identify nobody, and the verdicts need the words. */
    private static final Set<String> ROLES = Set.of("", "client", "server", "user");

    private final List<String> folders;
    private final List<Pattern> names;

    /**
     * @param names of hosts and users
     * @param folders paths that may have spaces in them, which no pattern can find the end of
     */
    Redactor(List<String> names, List<String> folders) {
        this.folders = longestFirst(folders.stream().filter(folder -> folder.startsWith("/") && folder.contains(" ")))
                .toList();
        this.names = longestFirst(names.stream()
                        .filter(name -> !IPV4.matcher(name).matches() && !name.contains(":"))
                        .flatMap(name -> Stream.of(name, name.split("\\.", 2)[0]))
                        .filter(name -> !ROLES.contains(name)))
                .map(name -> Pattern.compile(
                        "(?i)(?<![a-z0-9\\[])" + Pattern.quote(name) + "(?![a-z0-9])(\\.[a-z][\\w-]*)*"))
                .toList();
    }

    /** @param peer the other host as the user named it, or empty */
    static Redactor ofThisHost(String peer) {
        return new Redactor(
                List.of(peer, HostInfo.THIS.hostName(), System.getProperty("user.name", "")),
                Stream.of("user.home", "user.dir", "java.home", "java.io.tmpdir", "jffi.extract.dir")
                        .map(property -> System.getProperty(property, ""))
                        .toList());
    }

    private static Stream<String> longestFirst(Stream<String> texts) {
        return texts.distinct().sorted(Comparator.comparingInt(String::length).reversed());
    }

    /** For sentences. */
    String text(String text) {
        // Cut at a space, since half an address would match no pattern.
        String clean =
                text.length() > MAX_LENGTH ? text.substring(0, text.lastIndexOf(' ', MAX_LENGTH) + 1) + "..." : text;
        for (String folder : folders) {
            clean = clean.replace(folder, "/folder");
        }
        // IPv4 first, since its last number, a port and a colon would look like IPv6.
        clean = IPV4.matcher(clean).replaceAll("[address]");
        clean = WITH_COLONS.matcher(clean).replaceAll("[address]");
        return label(PATH.matcher(clean).replaceAll("[path]"));
    }

    /** For versions and the names of devices. A version can look like an IPv4 address, and has to stay. */
    String label(String label) {
        String clean = HEXADECIMAL.matcher(label).replaceAll("[id]");
        for (Pattern name : names) {
            clean = name.matcher(clean).replaceAll("[name]");
        }
        return clean;
    }
}
