package io.rdmasock.core.config;

import io.rdmasock.core.common.LinkKind;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** Parses the lines of a rule file. */
final class RuleParser {
    private enum Keyword {
        CONNECT,
        BIND,
        SET,
        USE,
        LOG,
        RDMA
    }

    private enum Option {
        VIA,
        DEVICE,
        MODE,
        TOS,
        RAIL,
        IWARP_PORT,
        DISCOVERY_PORT
    }

    private enum Mode {
        PREFER,
        REQUIRE
    }

    private final List<Rule> rules = new ArrayList<>();
    private final List<Rule> ofOtherPrograms = new ArrayList<>();
    private final Settings settings;
    private final List<String> programNames;
    private boolean hasLibsdpLines;

    private RuleParser(Settings settings, List<String> programNames) {
        this.settings = settings;
        this.programNames = programNames;
    }

    /** Returns the rules, and puts what {@code set} lines say into {@code settings}. */
    static Rules parse(String file, String text, Settings settings, List<String> programNames) throws ConfigException {
        RuleParser parser = new RuleParser(settings, programNames);
        String[] lines = text.replace("\r\n", "\n").replace('\r', '\n').split("\n", -1);
        for (int i = 0; i < lines.length; i++) {
            RuleLine line = new RuleLine(file, i + 1, withoutComment(lines[i]).strip());
            try {
                if (!line.text().isEmpty()) {
                    parser.parseLine(line);
                }
            } catch (ConfigException e) {
                throw e.at(line.location());
            }
        }
        return new Rules(parser.rules, parser.ofOtherPrograms, parser.hasLibsdpLines);
    }

    /** In a {@code set} line, a {@code #} inside a word may be part of a file name. */
    private static String withoutComment(String line) {
        boolean isSetting = line.stripLeading().regionMatches(true, 0, "set", 0, 3);
        for (int i = line.indexOf('#'); i >= 0; i = line.indexOf('#', i + 1)) {
            if (!isSetting || Character.isWhitespace(line.charAt(i - 1))) {
                return line.substring(0, i);
            }
        }
        return line;
    }

    private void parseLine(RuleLine line) throws ConfigException {
        switch (Words.choose("word", line.words().get(0), Keyword.values())) {
            case CONNECT -> rules.add(rule(Rule.Side.CONNECT, line));
            case BIND -> rules.add(rule(Rule.Side.BIND, line));
            case SET -> set(line.text().split("\\s+", 3));
            case RDMA -> rules.add(JsorLines.parse(line));
            case USE -> {
                Rule rule = LibsdpLines.parse(line);
                (LibsdpLines.appliesTo(line, programNames) ? rules : ofOtherPrograms).add(rule);
                hasLibsdpLines = true;
            }
            case LOG -> {
                // These lines configure libsdp's logging, and only show whose file this is.
                hasLibsdpLines = true;
            }
        }
    }

    private void set(String[] words) throws ConfigException {
        if (words.length < 3) {
            throw new ConfigException("a setting is written \"set NAME VALUE\"");
        }
        String value = words[2];
        boolean quoted = value.length() >= 2 && value.startsWith("\"") && value.endsWith("\"");
        settings.set(
                Words.choose("setting", words[1], Setting.values()),
                quoted ? value.substring(1, value.length() - 1) : value);
    }

    private static Rule rule(Rule.Side side, RuleLine line) throws ConfigException {
        String[] words = line.words().toArray(new String[0]);
        if (words.length < 3 || words[2].contains("=")) {
            throw new ConfigException(
                    "a rule is written \"" + Words.of(side) + " ADDRESS PORTS [OPTION=VALUE ...]\"; * means any");
        }
        return line.rule(side, words[1], words[2], Hosts.ALL, policy(side, words));
    }

    private static Policy policy(Rule.Side side, String[] words) throws ConfigException {
        Map<Option, String> options = new EnumMap<>(Option.class);
        for (int i = 3; i < words.length; i++) {
            String[] pair = words[i].split("=", 2);
            if (pair.length < 2) {
                throw new ConfigException(
                        Words.quote(words[i]) + " is not an option; write NAME=VALUE with no spaces, as in via=rdma");
            }
            if (options.put(Words.choose("option", pair[0], Option.values()), pair[1]) != null) {
                throw new ConfigException("the option " + pair[0] + " is given twice");
            }
        }
        Via via = Words.choose("link", options.getOrDefault(Option.VIA, "auto"), Via.values());
        Mode mode = Words.choose("mode", options.getOrDefault(Option.MODE, "prefer"), Mode.values());
        String device = options.get(Option.DEVICE);
        if (side == Rule.Side.BIND && options.containsKey(Option.MODE)) {
            throw new ConfigException("mode is for connect rules only: the connecting side makes the offer");
        }
        if (via == Via.TCP && mode == Mode.REQUIRE) {
            throw new ConfigException("mode=require asks for a link, and via=tcp forbids one");
        }
        if (device != null && !via.allows(LinkKind.RDMA)) {
            throw new ConfigException("device names an RDMA device, and via=" + Words.of(via) + " uses none");
        }
        for (Option option : options.keySet()) {
            if (option != Option.VIA && option != Option.MODE && !via.allows(LinkKind.RDMA)) {
                throw new ConfigException(Words.of(option) + " is for RDMA, and via=" + Words.of(via) + " uses none");
            }
        }
        RdmaOptions rdma = RdmaOptions.parse(
                device,
                options.get(Option.TOS),
                options.get(Option.RAIL),
                options.get(Option.IWARP_PORT),
                options.get(Option.DISCOVERY_PORT));
        return new Policy(via, mode == Mode.REQUIRE, rdma);
    }
}
