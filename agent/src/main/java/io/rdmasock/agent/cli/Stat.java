package io.rdmasock.agent.cli;

import io.rdmasock.core.common.Log;
import io.rdmasock.core.config.ConfigException;
import io.rdmasock.core.control.AgentStatus;
import io.rdmasock.core.control.Metrics;
import io.rdmasock.core.control.Request;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "stat", description = "List the running agents, or the connections of one.")
final class Stat extends Subcommand {
    private static final List<String> COUNTERS = List.of("eager", "rendezvous", "tcp");

    @Parameters(arity = "0..1", paramLabel = "PID", description = "The JVM's process id.")
    private @Nullable Long pid;

    @Option(
            names = {"-w", "--watch"},
            description = "Show rates, once a second.")
    private boolean watch;

    @Option(
            names = {"-n", "--count"},
            paramLabel = "N",
            description = "With --watch: stop after N times.")
    private long count = Long.MAX_VALUE;

    @Option(names = "--prometheus", description = "Print the totals in Prometheus's text format.")
    private boolean prometheus;

    /** Each row's bytes at the last query, by its process id or addresses and by counter. */
    private Map<String, Long> before = Map.of();

    @Override
    int run() throws IOException, ConfigException, InterruptedException {
        check(!prometheus || !(json || watch), "--prometheus goes with neither --json nor --watch");
        RunningAgent agent = pid == null ? null : RunningAgent.in(pid);
        if (prometheus) {
            System.out.print(Metrics.text(ask(agent, Request.METRICS)));
            return 0;
        }
        List<Map<String, Object>> rows = query(agent);
        if (!watch) {
            show(rows);
            return 0;
        }
        long queriedAt = System.nanoTime();
        addRates(rows, 1);
        for (long shown = 0; shown < count && !System.out.checkError(); shown++) {
            Thread.sleep(1000);
            rows = query(agent);
            long now = System.nanoTime();
            addRates(rows, (now - queriedAt) / 1e9);
            queriedAt = now;
            show(rows);
            print("");
        }
        return 0;
    }

    private static List<Map<String, Object>> query(@Nullable RunningAgent one) throws IOException, ConfigException {
        return ask(one, one == null ? Request.SUMMARY : Request.DETAILS).values().stream()
                .flatMap(List::stream)
                .toList();
    }

    /** Asks one agent, or all. One of many that does not answer is only a warning. */
    private static Map<Long, List<Map<String, Object>>> ask(@Nullable RunningAgent one, Request request)
            throws IOException, ConfigException {
        if (one != null) {
            return Map.of(one.pid(), one.ask(request));
        }
        Map<Long, List<Map<String, Object>>> answers = new LinkedHashMap<>();
        for (RunningAgent agent : RunningAgent.all()) {
            try {
                answers.put(agent.pid(), agent.ask(request));
            } catch (IOException e) {
                Log.once("pid " + agent.pid(), String.valueOf(e.getMessage()));
            }
        }
        return answers;
    }

    private void addRates(List<Map<String, Object>> rows, double seconds) {
        Map<String, Long> now = new HashMap<>();
        for (Map<String, Object> row : rows) {
            if (AgentStatus.RAILS.equals(row.get(AgentStatus.LIST))) {
                continue;
            }
            for (String counter : COUNTERS) {
                String key = row.get("pid") + " " + row.get("local") + " " + row.get("remote") + " " + counter;
                long bytes = bothWays(row, counter);
                now.put(key, bytes);
                row.put(counter + "PerSecond", Math.round(Math.max(0, bytes - before.getOrDefault(key, 0L)) / seconds));
            }
        }
        before = now;
    }

    private void show(List<Map<String, Object>> rows) {
        if (pid == null) {
            printJson(Map.of("agents", rows));
            showAgents(rows);
            return;
        }
        List<Map<String, Object>> connections = listOf(rows, AgentStatus.CONNECTIONS);
        connections.sort(Comparator.comparing(row -> row.get("local") + " " + row.get("remote")));
        Map<String, Object> fields = new LinkedHashMap<>(rows.get(0));
        List<Map<String, Object>> rails = listOf(rows, AgentStatus.RAILS);
        fields.put("rails", rails);
        fields.put("connections", connections);
        printJson(fields);
        showAgents(rows.subList(0, 1));
        print("");
        if (!rails.isEmpty()) {
            showRails(rails);
            print("");
        }
        table(
                connections,
                "LOCAL=local REMOTE=remote LINK=link DEVICE=device",
                "UNREAD=unreadBytes BLOCKED=blockedMicros RTT=roundTripMicros MOVES=moves REASON=why");
    }

    private static List<Map<String, Object>> listOf(List<Map<String, Object>> rows, String name) {
        List<Map<String, Object>> list = new ArrayList<>();
        for (Map<String, Object> row : rows) {
            Map<String, Object> fields = new LinkedHashMap<>(row);
            if (fields.remove(AgentStatus.LIST, name)) {
                list.add(fields);
            }
        }
        return list;
    }

    private void showRails(List<Map<String, Object>> rails) {
        List<List<String>> lines = new ArrayList<>(List.of(List.of("RAIL", "LINKS", "SENT", "RECEIVED")));
        for (Map<String, Object> rail : rails) {
            lines.add(List.of(
                    String.valueOf(rail.get("rail")),
                    String.valueOf(rail.get("openLinks")),
                    Sizes.text(number(rail, "sent")),
                    Sizes.text(number(rail, "received"))));
        }
        printTable(lines);
    }

    private void showAgents(List<Map<String, Object>> agents) {
        if (agents.isEmpty()) {
            print("no agent is running that this user can reach");
        } else {
            table(
                    agents,
                    "PID=pid VERSION=version STATE=state CONNECTIONS=openConnections LINKS=openLinks",
                    "SPIN=spinMicros " + (anyInternalErrors(agents) ? "INTERNAL-ERRORS=internalErrors " : "")
                            + "PROGRAM=program");
        }
        for (Map<String, Object> agent : agents) {
            if (agent.get(AgentStatus.GAVE_UP) instanceof String line && !line.isEmpty()) {
                print("process " + agent.get("pid") + ": " + line);
            }
        }
    }

    private static boolean anyInternalErrors(List<Map<String, Object>> agents) {
        return agents.stream().anyMatch(agent -> number(agent, "internalErrors") > 0);
    }

    /** Prints the byte counts between the leading and trailing columns, which are given as {@code TITLE=field}. */
    private void table(List<Map<String, Object>> rows, String leading, String trailing) {
        Map<String, Function<Map<String, Object>, String>> columns = new LinkedHashMap<>();
        addColumns(columns, leading);
        for (String counter : COUNTERS) {
            columns.put(
                    counter.toUpperCase(Locale.ROOT),
                    row -> watch
                            ? Sizes.text(number(row, counter + "PerSecond")) + "/s"
                            : Sizes.text(bothWays(row, counter)));
        }
        columns.put("PINNED", row -> Sizes.text(number(row, "pinnedBytes")));
        columns.put("QUEUED", row -> Sizes.text(number(row, "queuedBytes")));
        addColumns(columns, trailing);
        List<List<String>> lines = new ArrayList<>(List.of(List.copyOf(columns.keySet())));
        rows.forEach(row -> lines.add(
                columns.values().stream().map(column -> column.apply(row)).toList()));
        printTable(lines);
    }

    private static void addColumns(Map<String, Function<Map<String, Object>, String>> columns, String pairs) {
        for (String pair : pairs.split(" ", -1)) {
            String[] words = pair.split("=", 2);
            columns.put(words[0], row -> cell(row, words[1]));
        }
    }

    private static String cell(Map<String, Object> row, String field) {
        if (!(row.get(field) instanceof Long number)) {
            return Objects.toString(row.get(field), "").replaceFirst("^$", "-");
        }
        if (field.endsWith("Micros")) {
            return number < 10_000
                    ? number + " us"
                    : number < 10_000_000 ? number / 1000 + " ms" : number / 1_000_000 + " s";
        }
        return field.endsWith("Bytes") ? Sizes.text(number) : number.toString();
    }

    private static long bothWays(Map<String, Object> row, String counter) {
        return number(row, counter + "Sent") + number(row, counter + "Received");
    }

    private static long number(Map<String, Object> row, String field) {
        return row.get(field) instanceof Long number ? number : 0;
    }
}
