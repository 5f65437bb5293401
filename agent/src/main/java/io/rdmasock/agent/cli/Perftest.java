package io.rdmasock.agent.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rdmasock.core.config.Policy;
import io.rdmasock.core.config.RdmaOptions;
import java.io.File;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The programs of perftest that a selftest runs beside lat and bw. Each end builds its own command line. All that the
 * client can choose of the server's is one of these constants and a short time.
 *
 * <pre>
 * after the request:  | constant text | seconds i32 |
 * answer:             | why not, as text | and if that is empty: port i32 | IPv4 address, 4 bytes |
 * </pre>
 */
enum Perftest {
    /** Prints the average of microseconds one way. */
    LATENCY("ib_send_lat", SpeedSteps.LATENCY_BYTES, "--output=latency"),
    /** Prints Gb/s, the one unit on which all of its versions agree. */
    BANDWIDTH("ib_write_bw", SpeedSteps.BANDWIDTH_BYTES, "--output=bandwidth --report_gbits");

    private static final int FEWEST_SECONDS = 2;
    private static final int MOST_SECONDS = 10;
    private static final Duration LIMIT = Duration.ofSeconds(MOST_SECONDS + 20);
    private static final int ATTEMPTS = 5;
    private static final long PAUSE_MILLIS = 700;
    private static final int MAX_OUTPUT = 4096;
    private static final Pattern FIGURE = Pattern.compile("(?m)^\\s*(\\d+\\.\\d+)\\s*$");

    final String program;
    private final int size;
    private final String outputOptions;

    Perftest(String program, int size, String outputOptions) {
        this.program = program;
        this.size = size;
        this.outputOptions = outputOptions;
    }

    /** The server can't run the program, which says nothing against the link. */
    static final class Unavailable extends IOException {
        private static final long serialVersionUID = 1;

        Unavailable(String why) {
            super(why);
        }
    }

    boolean isInstalled() {
        return Stream.of(System.getenv().getOrDefault("PATH", "").split(":", -1))
                .anyMatch(folder -> !folder.isEmpty() && new File(folder, program).canExecute());
    }

    private List<String> command(RdmaPort port, Policy policy, int seconds, int serverPort) {
        // -R takes the route that the agent's links take, and -F goes on under any CPU governor.
        List<String> command = new ArrayList<>(List.of(program, "-R", "-F", "-d", port.device()));
        String options = "-i " + port.number() + " -s " + size + " -D " + seconds + " -p " + serverPort;
        Collections.addAll(command, (options + " " + outputOptions).split(" ", -1));
        if (policy.rdma().tos() != RdmaOptions.NO_TOS) {
            command.add("--tos=" + policy.rdma().tos());
        }
        return command;
    }

    /** Answers a request, and returns the server's process if it has started one. The caller has to end that. */
    static @Nullable Process serve(Probe probe, String device, Policy policy) throws IOException {
        Perftest test = probe.receiveConstant(Perftest.class);
        int seconds = probe.receiveInt("perftest's seconds", FEWEST_SECONDS, MOST_SECONDS);
        RdmaPort port = HostInfo.THIS.port(device);
        InetAddress address = port == null
                ? null
                : SelftestEnd.linkAddress(port, policy, probe.channel.socket().getLocalAddress());
        if (port == null || !(address instanceof Inet4Address) || !test.isInstalled()) {
            probe.sendText(
                    test.isInstalled()
                            ? "the server's link has no IPv4 address on an RDMA port"
                            : test.program + " is not installed at the server");
            return null;
        }
        int serverPort = freePort();
        probe.sendText("");
        probe.sendInt(serverPort);
        probe.send(ByteBuffer.wrap(address.getAddress()));
        return new ProcessBuilder(test.command(port, policy, seconds, serverPort))
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .start();
    }

    /** On iWARP, perftest's port is one of TCP's. */
    private static int freePort() throws IOException {
        try (SocketChannel unused = SocketChannel.open().bind(null)) {
            return unused.socket().getLocalPort();
        }
    }

    /** Runs the program against the server at the other end of a linked connection, and returns its figure. */
    double measure(Probe linked, RdmaPort port, Policy policy, long nanos) throws IOException, InterruptedException {
        int seconds = (int) Math.max(FEWEST_SECONDS, Math.min(MOST_SECONDS, TimeUnit.NANOSECONDS.toSeconds(nanos)));
        String output = "";
        // The program does not say when it listens, and sometimes crashes as it connects.
        for (int attempt = 1; attempt <= ATTEMPTS; attempt++) {
            linked.request(Probe.PERFTEST, 0, 0);
            linked.sendText(name());
            linked.sendInt(seconds);
            String whyNot = linked.in.readUTF();
            if (!whyNot.isEmpty()) {
                throw new Unavailable(whyNot);
            }
            List<String> command = command(port, policy, seconds, linked.receiveInt("a port", 1, 65535));
            byte[] address = new byte[4];
            linked.in.readFully(address);
            command.add(InetAddress.getByAddress(address).getHostAddress());
            Thread.sleep(attempt * PAUSE_MILLIS);
            output = run(command);
            Matcher figure = FIGURE.matcher(output);
            if (figure.find() && Double.parseDouble(figure.group(1)) > 0) {
                return Double.parseDouble(figure.group(1));
            }
        }
        // Its messages can have keys and buffer addresses, so only words are quoted.
        throw new IOException(program + " gave no figure: "
                + output.replaceAll("\\S*\\d\\S*", "N")
                        .replaceAll("[-\\s]+", " ")
                        .strip());
    }

    private String run(List<String> command) throws IOException {
        Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
        try {
            return new String(
                    TimeLimit.call(LIMIT, () -> process.getInputStream().readNBytes(MAX_OUTPUT)), UTF_8);
        } catch (IOException e) {
            throw new IOException(program + ": " + e.getMessage(), e);
        } finally {
            process.destroyForcibly();
        }
    }
}
