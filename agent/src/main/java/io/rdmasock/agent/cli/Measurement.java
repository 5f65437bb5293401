package io.rdmasock.agent.cli;

import static java.util.Objects.requireNonNull;

import io.rdmasock.core.common.LinkKind;
import io.rdmasock.core.common.Log;
import io.rdmasock.core.config.ConfigException;
import io.rdmasock.core.config.Rule;
import io.rdmasock.core.config.Unit;
import io.rdmasock.core.engine.Engine;
import io.rdmasock.core.metrics.ConnectionSnapshot;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/**
 * The base of ping, lat and bw. The client measures on plain TCP and then on a link, and checks that the link carried
 * the bytes.
 */
abstract class Measurement extends Subcommand {
    private static final int LARGEST_OF_ALL = 8 << 20;
    private static final int MAX_COUNT = Probe.MAX_COUNT;

    @Parameters(arity = "0..1", paramLabel = "SERVER", description = "The server's address. Without it, be the server.")
    private @Nullable String server;

    @Mixin
    private LinkOptions options = new LinkOptions();

    @Option(
            names = {"-s", "--size"},
            paramLabel = "BYTES",
            description = "The size of a message, as in 512 or 64k (${DEFAULT-VALUE}).")
    private String size;

    @Option(
            names = {"-n", "--iters"},
            paramLabel = "N",
            description = "How many messages of each size.")
    private @Nullable Integer count;

    @Option(
            names = {"-a", "--all"},
            description = "Every size from 2 bytes to 8 MiB.")
    private boolean all;

    private final OwnAgent agent;
    private final List<String> warnings = new ArrayList<>();

    Measurement(OwnAgent agent, String defaultSize) {
        this.agent = agent;
        size = defaultSize;
    }

    /** Returns the figures by their JSON names, which are also the columns. */
    abstract Map<String, Number> measure(Probe probe, int bytes, int messages) throws IOException;

    /** What the figures mean. */
    abstract String legend();

    boolean comparesZeroCopy() {
        return false;
    }

    /** Warms the code up, and returns how many messages to measure if the user gives no count. */
    int prepare(Probe probe, int bytes, long nanos) throws IOException {
        long start = System.nanoTime();
        for (int messages = 1; ; messages = Math.min(2 * messages, MAX_COUNT)) {
            long before = System.nanoTime();
            measure(probe, bytes, messages);
            long now = System.nanoTime();
            if (now - start >= nanos) {
                return (int) Math.max(5, Math.min(MAX_COUNT, (double) messages * nanos / (now - before)));
            }
        }
    }

    @Override
    final int run() throws IOException, ConfigException {
        check(count == null || (count >= 1 && count <= MAX_COUNT), "-n takes a number from 1 to " + MAX_COUNT);
        long bytes = Unit.SIZE.parse(size);
        check(bytes >= 1 && bytes <= Probe.MAX_SIZE, "-s takes a size from 1 to 64m");
        String rule = options.rule(server == null ? Rule.Side.BIND : Rule.Side.CONNECT);
        if (server == null) {
            ConnectionSnapshot end = new ProbeServer(agent, new InetSocketAddress(options.port()), rule).serve();
            print("served " + end.remote() + " over " + end.fields().get("link") + " " + end.device());
            printJson(end.fields());
        } else {
            List<Integer> sizes = all
                    ? Stream.iterate(2, each -> each <= LARGEST_OF_ALL, each -> 2 * each)
                            .toList()
                    : List.of((int) bytes);
            runClient(new InetSocketAddress(Explain.address(server), options.port()), rule, sizes);
        }
        return 0;
    }

    private void runClient(InetSocketAddress address, String rules, List<Integer> sizes)
            throws IOException, ConfigException {
        try (Probe plain = Probe.connectPlain(address)) {
            plain.greet(Probe.Dialect.MEASUREMENT);
            List<Map<String, Object>> onTcp = new ArrayList<>();
            for (int bytes : sizes) {
                onTcp.add(row("tcp", plain, bytes));
            }
            plain.request(Probe.START_AGENT, 0, 0);
            Engine engine = agent.start(rules).status().engine();
            try (Probe linked = connectLinked(plain, address)) {
                compare(linked, engine, sizes, onTcp);
                linked.request(Probe.DONE, 0, 0);
                linked.in.readUTF();
            }
        } catch (EOFException e) {
            throw new IOException("the server has gone", e);
        }
    }

    private static Probe connectLinked(Probe plain, InetSocketAddress address) throws IOException {
        String failure = plain.in.readUTF();
        if (!failure.isEmpty()) {
            throw new IOException("the server says: " + failure);
        }
        try {
            Probe linked = new Probe(SocketChannel.open(address));
            plain.sendText("");
            return linked;
        } catch (IOException e) {
            String why = LinkProof.whyNoLink(e);
            plain.sendText(why);
            throw new IOException(why, e);
        }
    }

    private void compare(Probe linked, Engine engine, List<Integer> sizes, List<Map<String, Object>> onTcp)
            throws IOException {
        LinkProof proof = linked.proof(engine);
        ConnectionSnapshot moved = proof.awaitMove(() -> linked.echo(1, 10));
        String link = requireNonNull(moved.link()).code();
        Conditions here = Conditions.here(moved.device());
        linked.request(Probe.CONDITIONS, 0, 0);
        Conditions there = Conditions.readFrom(linked.in);
        warnings.addAll(here.differencesFrom(there));
        List<Map<String, Object>> rows = new ArrayList<>();
        for (int i = 0; i < sizes.size(); i++) {
            Map<String, Object> row = row(link, linked, sizes.get(i));
            proof.requireNoTcp();
            if (row.get(Bw.AVERAGE) instanceof Double megabytes) {
                warnings.addAll(here.lineRateWarnings(megabytes * 1e6));
            }
            Collections.addAll(rows, row, onTcp.get(i));
        }
        ZeroCopyComparison zeroCopy = comparesZeroCopy() && moved.link() == LinkKind.RDMA
                ? ZeroCopyComparison.measure(linked, proof, TimeUnit.SECONDS.toNanos(2))
                : null;
        print("link " + link
                + (here.device().isEmpty()
                        ? ""
                        : ", device " + here.device() + " here and " + there.device() + " at the server, MTU "
                                + here.mtu()));
        print(legend());
        show(link, here, rows, zeroCopy);
    }

    private Map<String, Object> row(String link, Probe probe, int bytes) throws IOException {
        Log.line("measuring " + link + " with " + bytes + " bytes...");
        return row(link, probe, bytes, TimeUnit.MILLISECONDS.toNanos(all ? 150 : 1000));
    }

    /** Warms up for about this long. Unless the user gave a count, it then measures for as long again. */
    final Map<String, Object> row(String link, Probe probe, int bytes, long nanos) throws IOException {
        int defaultCount = prepare(probe, bytes, nanos);
        int messages = count == null ? defaultCount : count;
        Map<String, Object> row = new LinkedHashMap<>();
        row.put("link", link);
        row.put("bytes", bytes);
        row.put("iterations", messages);
        row.putAll(measure(probe, bytes, messages));
        return row;
    }

    private void show(
            String link, Conditions here, List<Map<String, Object>> rows, @Nullable ZeroCopyComparison zeroCopy) {
        List<List<String>> lines =
                new ArrayList<>(List.of(List.copyOf(rows.get(0).keySet())));
        for (Map<String, Object> row : rows) {
            lines.add(row.values().stream()
                    .map(value ->
                            value instanceof Double real ? String.format(Locale.ROOT, "%.2f", real) : value.toString())
                    .toList());
        }
        printTable(lines);
        Map<String, Object> fields =
                new TreeMap<>(Map.of("link", link, "device", here.device(), "results", rows, "warnings", warnings));
        if (zeroCopy != null) {
            print(zeroCopy.text());
            fields.put("zeroCopy", zeroCopy.fields());
        }
        warnings.forEach(warning -> Log.line("warning: " + warning));
        printJson(fields);
    }
}
