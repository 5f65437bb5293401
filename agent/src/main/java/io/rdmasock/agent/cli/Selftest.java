package io.rdmasock.agent.cli;

import io.rdmasock.core.config.ConfigException;
import io.rdmasock.core.config.Rule;
import io.rdmasock.core.config.Unit;
import io.rdmasock.core.metrics.Json;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "selftest", description = "Prove and measure a pair of hosts, and write one report.")
final class Selftest extends Subcommand {
    private static final int REPORT_FORMAT = 1;
    private static final String DEFAULT_REPORT = "rdma-sock-selftest.json";
    private static final Duration SHORTEST_STEP = Duration.ofMillis(10);
    private static final Duration LONGEST_STEP = Duration.ofMinutes(1);

    @Parameters(arity = "0..1", paramLabel = "HOST", description = "The server's address. Without it, be the server.")
    private @Nullable String server;

    @Mixin
    private LinkOptions options = new LinkOptions();

    @Option(
            names = "--step-time",
            paramLabel = "TIME",
            description = "For the client: how long each step repeats its work (${DEFAULT-VALUE}).")
    private String stepTime = "8s";

    @Option(
            names = "--report",
            paramLabel = "FILE",
            description = "For the client: where to write the report (" + DEFAULT_REPORT + ").")
    private @Nullable String reportFile;

    private final OwnAgent agent;

    Selftest(OwnAgent agent) {
        this.agent = agent;
    }

    @Override
    int run() throws IOException, ConfigException {
        Duration step = Duration.ofNanos(Unit.TIME.parse(stepTime));
        check(
                step.compareTo(SHORTEST_STEP) >= 0 && step.compareTo(LONGEST_STEP) <= 0,
                "--step-time takes a time from 10ms to 1m");
        check(server != null || reportFile == null, "the client writes the report, so give --report there");
        List<Verdict> verdicts = server == null ? runServer() : runClient(server, step);
        return Verdict.anyFailed(verdicts) ? Main.FAILED : 0;
    }

    private List<Verdict> runServer() throws IOException, ConfigException {
        String rule = options.rule(Rule.Side.BIND);
        InetSocketAddress address = new InetSocketAddress(options.port());
        try (Probe control = ProbeServer.awaitClient(address)) {
            SelftestEnd end = SelftestEnd.start(control, agent, rule, Redactor.ofThisHost(""));
            printFindings("server", end.findings());
            List<Verdict> verdicts = new SelftestServer(end, this::print).serve(address);
            printJson(report(verdicts, Map.of("server", end.report().fields())));
            print(summary(verdicts) + "; the client has the report");
            return verdicts;
        }
    }

    private List<Verdict> runClient(String host, Duration step) throws IOException, ConfigException {
        String rule = options.rule(Rule.Side.CONNECT);
        Path file = Path.of(reportFile == null ? DEFAULT_REPORT : reportFile);
        check(mayWrite(file), "can't write the report to " + file + "; name another file with --report");
        try (Probe control = Probe.connectPlain(new InetSocketAddress(Explain.address(host), options.port()))) {
            SelftestEnd end = SelftestEnd.start(control, agent, rule, Redactor.ofThisHost(host));
            printFindings("client", end.findings());
            SelftestClient client = new SelftestClient(end, agent, step, this::print);
            printFindings("server", client.serverReport().findings());
            List<Verdict> verdicts = client.run();
            Map<String, Object> report = report(
                    verdicts,
                    Map.of(
                            "stepMillis", step.toMillis(),
                            "client", end.report().fields(),
                            "server", client.serverReport().fields()));
            Files.writeString(file, Json.of(report) + "\n");
            printJson(report);
            print(summary(verdicts) + "; the report is in " + file);
            return verdicts;
        }
    }

    /** Asked beforehand, so that two minutes of results are not lost. */
    private static boolean mayWrite(Path file) {
        Path folder = file.toAbsolutePath().getParent();
        return Files.exists(file)
                ? !Files.isDirectory(file) && Files.isWritable(file)
                : folder != null && Files.isDirectory(folder) && Files.isWritable(folder);
    }

    private void printFindings(String where, List<Finding> findings) {
        List<String> lines = findings.stream()
                .filter(finding -> finding.level() != Finding.Level.OK)
                .flatMap(finding -> finding.lines().stream())
                .toList();
        if (!lines.isEmpty()) {
            print("doctor at the " + where + ":");
            lines.forEach(line -> print("  " + line));
        }
    }

    /** The names are a promise to users. */
    private static Map<String, Object> report(List<Verdict> verdicts, Map<String, Object> more) {
        Map<String, Object> fields = new LinkedHashMap<>();
        fields.put("format", REPORT_FORMAT);
        fields.put("verdict", Verdict.anyFailed(verdicts) ? "fail" : "pass");
        fields.put("steps", verdicts.stream().map(Verdict::fields).toList());
        fields.putAll(new TreeMap<>(more));
        return fields;
    }

    private static String summary(List<Verdict> verdicts) {
        List<String> failed = verdicts.stream()
                .filter(verdict -> verdict.outcome() == Verdict.Outcome.FAIL)
                .map(Verdict::step)
                .toList();
        return failed.isEmpty() ? "selftest passed" : "selftest FAILED at " + String.join(", ", failed);
    }
}
