package io.rdmasock.core.config;

import java.util.ArrayList;
import java.util.List;

/** Parses the {@code rdma} lines of IBM JSOR's file. */
final class JsorLines {
    private enum Action {
        CONNECT,
        BIND,
        ACCEPT
    }

    private JsorLines() {}

    static Rule parse(RuleLine line) throws ConfigException {
        List<String> words = line.words();
        Action action = words.size() < 2 ? null : Words.choose("action", words.get(1), Action.values());
        if (action == Action.ACCEPT ? words.size() < 5 : words.size() != 4) {
            throw new ConfigException(
                    "a JSOR rule is written \"rdma connect|bind HOST PORTS\" or \"rdma accept HOST PORTS CLIENTS\"");
        }
        return line.rule(
                action == Action.CONNECT ? Rule.Side.CONNECT : Rule.Side.BIND,
                words.get(2),
                words.get(3),
                action == Action.ACCEPT ? clients(words.subList(4, words.size()), line.location()) : Hosts.ALL,
                new Policy(Via.AUTO, false, RdmaOptions.NONE));
    }

    private static Hosts clients(List<String> words, String location) throws ConfigException {
        List<Hosts> each = new ArrayList<>();
        for (String word : String.join(",", words).split(",+", -1)) {
            boolean anyone = word.equalsIgnoreCase("any") || word.equalsIgnoreCase("all");
            each.add(Hosts.parse(anyone ? "*" : word, location));
        }
        return each.contains(Hosts.ALL) ? Hosts.ALL : new Hosts.Several(each);
    }
}
