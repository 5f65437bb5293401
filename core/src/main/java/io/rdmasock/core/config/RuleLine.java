package io.rdmasock.core.config;

import java.util.List;

/** A line of a rule file that is not empty, without its comment. */
record RuleLine(String file, int number, String text) {
    List<String> words() {
        return List.of(text.split("\\s+", -1));
    }

    /** Returns {@code FILE:LINE}, for messages. */
    String location() {
        return file + ":" + number;
    }

    Rule rule(Rule.Side side, String host, String ports, Hosts clients, Policy policy) throws ConfigException {
        // Files name a wildcard listener as 0.0.0.0 or ::. No accepted connection has that address, so it means *.
        boolean wildcard =
                side == Rule.Side.BIND && List.of("0.0.0.0", "::", "[::]").contains(host);
        return new Rule(
                number,
                text,
                side,
                Hosts.parse(wildcard ? "*" : host, location()),
                Ports.parse(ports),
                clients,
                policy);
    }
}
