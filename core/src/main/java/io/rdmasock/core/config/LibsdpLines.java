package io.rdmasock.core.config;

import java.util.List;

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

    static Rule parse(RuleLine line) throws ConfigException {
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
                : new Policy(Via.AUTO, family == Family.SDP && side == Rule.Side.CONNECT, RdmaOptions.NONE);
        String endpoint = words.get(4);
        return line.rule(side, endpoint.substring(0, colon), endpoint.substring(colon + 1), Hosts.ALL, policy);
    }

    /** Whether a line that has been parsed is meant for a program of one of these names. */
    static boolean appliesTo(RuleLine line, List<String> programNames) {
        String glob = line.words().get(3);
        for (String name : programNames) {
            if (Glob.matches(glob, name)) {
                return true;
            }
        }
        return false;
    }
}
