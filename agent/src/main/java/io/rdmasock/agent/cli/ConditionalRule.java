package io.rdmasock.agent.cli;

import io.rdmasock.core.config.Hosts;
import io.rdmasock.core.config.Rule;
import io.rdmasock.core.config.Rules;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A rule that may decide an endpoint, depending on something that {@code explain} was not told. */
record ConditionalRule(Rule rule, List<Unknown> dependsOn) {
    enum Unknown {
        CLIENT("for the clients that it lists (name one with --from)"),
        PROGRAM("in the programs that it names (name one with --program)"),
        ADDRESS("at the addresses that it names (give one for HOST)");

        final String text;

        Unknown(String text) {
            this.text = text;
        }
    }

    /** Those that come before the rule that decides otherwise, in the file's order. */
    static List<ConditionalRule> find(
            Rules rules, Rule.Side side, InetSocketAddress server, @Nullable InetAddress client, boolean hasProgram) {
        Rule deciding = rules.deciding(side, server, client);
        boolean isWildcardListener =
                side == Rule.Side.BIND && server.getAddress().isAnyLocalAddress();
        List<Rule> ofOthers = hasProgram ? List.of() : rules.ofOtherPrograms();
        List<ConditionalRule> found = new ArrayList<>();
        for (Rule rule : Stream.concat(rules.all().stream(), ofOthers.stream())
                .filter(each -> each.side() == side && each.ports().contains(server.getPort()))
                .filter(each -> deciding == null || each.line() < deciding.line())
                .filter(each -> isWildcardListener
                        || each.hosts().contains(server.getAddress().getAddress()))
                .filter(each -> client == null || each.clients().contains(client.getAddress()))
                .sorted(Comparator.comparingInt(Rule::line))
                .toList()) {
            List<Unknown> dependsOn = new ArrayList<>();
            if (client == null && !rule.takesAllClients()) {
                dependsOn.add(Unknown.CLIENT);
            }
            if (ofOthers.contains(rule)) {
                dependsOn.add(Unknown.PROGRAM);
            }
            if (isWildcardListener && !(rule.hosts() instanceof Hosts.All)) {
                dependsOn.add(Unknown.ADDRESS);
            }
            found.add(new ConditionalRule(rule, dependsOn));
        }
        return found;
    }
}
