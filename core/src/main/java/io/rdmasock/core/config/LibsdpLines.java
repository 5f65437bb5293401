package io.rdmasock.core.config;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** Parses the {@code use} lines of libsdp.conf. */
final class LibsdpLines {
    private enum Family {
        SDP,
        TCP,
        BOTH
    }

    private enum Role {
        SERVER,
        LISTEN,
        CLIENT,
        CONNECT
    }

    private LibsdpLines() {}

    /** Returns null for a line that is meant for other programs. */
    static @Nullable Rule parse(RuleLine line, List<String> programNames) throws ConfigException {
        List<String> words = line.words();
        int colon = words.size() == 5 ? words.get(4).lastIndexOf(':') : -1;
        if (colon < 0) {
            throw new ConfigException(
                    "a libsdp rule is written \"use sdp|tcp|both server|client PROGRAM ADDRESS:PORTS\"");
        }
        Family family = Words.choose("family", words.get(1), Family.values());
        Role role = Words.choose("role", words.get(2), Role.values());
        Rule.Side side = role == Role.SERVER || role == Role.LISTEN ? Rule.Side.BIND : Rule.Side.CONNECT;
        Policy policy = family == Family.TCP
                ? Policy.PLAIN_TCP
                : new Policy(Via.AUTO, null, family == Family.SDP && side == Rule.Side.CONNECT);
        String endpoint = words.get(4);
        Rule rule = line.rule(side, endpoint.substring(0, colon), endpoint.substring(colon + 1), Hosts.ALL, policy);
        for (String name : programNames) {
            if (Glob.matches(words.get(3), name)) {
                return rule;
            }
        }
        return null;
    }
}
