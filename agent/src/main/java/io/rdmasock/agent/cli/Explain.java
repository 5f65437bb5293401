package io.rdmasock.agent.cli;

import io.rdmasock.core.config.Config;
import io.rdmasock.core.config.ConfigException;
import io.rdmasock.core.config.Device;
import io.rdmasock.core.config.LibsdpDefault;
import io.rdmasock.core.config.Policy;
import io.rdmasock.core.config.Rail;
import io.rdmasock.core.config.RdmaOptions;
import io.rdmasock.core.config.Rule;
import io.rdmasock.core.config.Rules;
import io.rdmasock.core.config.Setting;
import io.rdmasock.core.wire.AddressPair;
import java.io.File;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "explain", description = "Check a rule file, and say which line decides an endpoint.")
final class Explain extends Subcommand {
    private static final Pattern ENDPOINT = Pattern.compile("(.+):(\\d{1,5})");

    @Parameters(index = "0", paramLabel = "FILE", description = "The rule file.")
    private String file = "";

    @Parameters(index = "1", arity = "0..1", paramLabel = "HOST:PORT", description = "A server's address and port.")
    private @Nullable String endpoint;

    @Option(names = "--from", paramLabel = "HOST", description = "The client, for JSOR's accept rules.")
    private @Nullable String client;

    @Option(names = "--program", paramLabel = "NAME", description = "The main class or jar, for libsdp's rules.")
    private @Nullable String program;

    @Override
    int run() throws ConfigException {
        Config config = Config.inFile(file, program == null ? "" : new File(program).getName());
        InetSocketAddress server = endpoint == null ? null : parse(endpoint);
        config.rules().all().forEach(Rule::resolve);
        Map<String, Object> fields = new LinkedHashMap<>();
        fields.put("file", file);
        fields.put("rules", config.rules().all().stream().map(Explain::fields).toList());
        fields.put(
                "rulesOfOtherPrograms",
                config.rules().ofOtherPrograms().stream().map(Explain::fields).toList());
        Map<String, Object> settings = new LinkedHashMap<>();
        for (Setting setting : Setting.values()) {
            settings.put(setting.word(), config.settings().text(setting));
        }
        fields.put("settings", settings);
        List<Rule.Side> unmatched = new ArrayList<>(List.of(Rule.Side.values()));
        if (server == null) {
            printAll(config, settings);
        } else {
            InetAddress from = client == null ? null : address(client);
            fields.put("endpoint", AddressPair.text(server));
            for (Rule.Side side : Rule.Side.values()) {
                if (decide(config.rules(), side, server, from, fields)) {
                    unmatched.remove(side);
                }
            }
        }
        String remark = LibsdpDefault.remark(config, unmatched);
        fields.put("remark", remark);
        if (remark != null) {
            print(remark);
        }
        if (!config.settings().isOn(Setting.ENABLED)) {
            print("enabled is false, so everything stays on TCP");
        }
        printJson(fields);
        return 0;
    }

    private void printAll(Config config, Map<String, Object> settings) {
        List<Rule> rules = config.rules().all();
        int count = rules.size() + config.rules().ofOtherPrograms().size();
        print(file + " is valid, and has " + count + (count == 1 ? " rule" : " rules"));
        rules.forEach(rule -> print("  " + describe(rule)));
        String others = program == null ? ConditionalRule.Unknown.PROGRAM.text : "in other programs";
        config.rules().ofOtherPrograms().forEach(rule -> print("  only " + others + ": " + describe(rule)));
        settings.forEach((name, value) -> print("  set " + name + " " + Objects.toString(value, "(default)")));
    }

    /** Prints one side's decision, and adds it to the fields. Returns whether a rule is sure to match. */
    private boolean decide(
            Rules rules,
            Rule.Side side,
            InetSocketAddress server,
            @Nullable InetAddress from,
            Map<String, Object> fields) {
        Rule rule = rules.deciding(side, server, from);
        List<ConditionalRule> conditional = ConditionalRule.find(rules, side, server, from, program != null);
        String subject = (side == Rule.Side.CONNECT ? "connecting to " : "accepting at ") + AddressPair.text(server);
        if (conditional.isEmpty()) {
            print(subject + ": " + (rule == null ? "no rule matches, so it stays on TCP" : describe(rule)));
        } else {
            print(subject + ": the first of these that applies");
            for (ConditionalRule each : conditional) {
                String condition =
                        each.dependsOn().stream().map(unknown -> unknown.text).collect(Collectors.joining(" and "));
                print("  " + condition + ": " + describe(each.rule()));
            }
            print("  otherwise: " + (rule == null ? "TCP" : describe(rule)));
        }
        fields.put(word(side), rule == null ? null : fields(rule));
        fields.put(
                word(side) + "Conditional",
                conditional.stream().map(Explain::conditionalFields).toList());
        return rule != null;
    }

    private static Map<String, Object> conditionalFields(ConditionalRule conditional) {
        Map<String, Object> fields = fields(conditional.rule());
        fields.put(
                "dependsOn", conditional.dependsOn().stream().map(Explain::word).toList());
        return fields;
    }

    private static String word(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT);
    }

    private static String describe(Rule rule) {
        Policy policy = rule.policy();
        String link =
                switch (policy.via()) {
                    case AUTO -> "shm on one host, else RDMA";
                    case RDMA -> "RDMA";
                    case SHM -> "shm on one host, else TCP";
                    case TCP -> "TCP";
                };
        return "line " + rule.line() + ", \"" + String.join(" ", rule.text().split("\\s+", -1)) + "\": " + link
                + (policy.device() == null ? "" : " on " + policy.device())
                + describe(policy.rdma())
                + (policy.required() ? ", or the connect fails" : "");
    }

    private static String describe(RdmaOptions rdma) {
        return (rdma.rails().isEmpty() ? "" : ", over the rail " + String.join(" or ", rails(rdma)))
                + (rdma.discovers()
                        ? ", at the addresses that the server names on UDP port " + rdma.discoveryPort()
                        : "")
                + (rdma.tos() == RdmaOptions.NO_TOS
                        ? ""
                        : ", with TOS " + rdma.tos() + " (DSCP " + rdma.tos() / 4 + ")")
                + (rdma.iwarpPort() == RdmaOptions.NO_PORT ? "" : ", on iWARP through port " + rdma.iwarpPort());
    }

    private static List<String> rails(RdmaOptions rdma) {
        return rdma.rails().stream().map(Rail::toString).toList();
    }

    private static Map<String, Object> fields(Rule rule) {
        Device device = rule.policy().device();
        Map<String, Object> fields = new LinkedHashMap<>();
        fields.put("line", rule.line());
        fields.put("text", rule.text().replace('\t', ' '));
        fields.put("side", word(rule.side()));
        fields.put("via", word(rule.policy().via()));
        fields.put("device", device == null ? null : device.toString());
        RdmaOptions rdma = rule.policy().rdma();
        fields.put("rails", rails(rdma));
        fields.put("tos", rdma.tos() == RdmaOptions.NO_TOS ? null : rdma.tos());
        fields.put("iwarpPort", rdma.iwarpPort() == RdmaOptions.NO_PORT ? null : rdma.iwarpPort());
        fields.put("discoveryPort", rdma.discovers() ? rdma.discoveryPort() : null);
        fields.put("mode", rule.policy().required() ? "require" : "prefer");
        return fields;
    }

    private static InetSocketAddress parse(String text) {
        Matcher parts = ENDPOINT.matcher(text);
        if (!parts.matches() || Integer.parseInt(parts.group(2)) > 65535) {
            throw new IllegalArgumentException("\"" + text + "\" is not HOST:PORT with a port from 0 to 65535");
        }
        return new InetSocketAddress(address(parts.group(1)), Integer.parseInt(parts.group(2)));
    }

    @SuppressWarnings("AddressSelection")
    static InetAddress address(String host) {
        try {
            // The first address, which is the one that a Socket connects to.
            return InetAddress.getByName(host);
        } catch (UnknownHostException e) {
            throw new IllegalArgumentException("the name \"" + host + "\" does not resolve", e);
        }
    }
}
