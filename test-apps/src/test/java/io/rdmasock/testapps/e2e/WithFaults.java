package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.fail;

import io.rdmasock.testapps.faults.FaultAgent;
import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import io.rdmasock.testapps.harness.Pair;
import io.rdmasock.testapps.harness.TestHost;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assumptions;

/**
 * Starts and judges the programs that make the agent fail. To debug one, {@code -Dfaults.only=TEXT} runs just the cases
 * whose description contains that text, and {@code -Dfaults.arguments="from=17 to=17 verbose"} adds arguments.
 * {@code -Dfaults.hangSeconds=5} shortens the time after which a call counts as hung.
 */
abstract class WithFaults extends OnHost {
    /** The programs find their own hangs. This limit allows for a long sweep on a loaded machine. */
    private static final Duration LONGEST_RUN = Duration.ofMinutes(10);

    private static final Duration POLL = Duration.ofMillis(20);

    /** A JVM in which the agent is meant to meet errors. */
    static Jvm faultyAgent(Jdk jdk, String rules) {
        return Jvm.withAgent(jdk, rules).expectingInternalErrors();
    }

    /** The variable makes the fault agent start first, so that it sees every class of the product load. */
    Jvm instrumented(Jvm jvm) throws IOException {
        return jvm.under("env", "JAVA_TOOL_OPTIONS='-javaagent:" + FaultAgent.writeJar(host.newFolder("agent")) + "'");
    }

    Pair launch(Jvm server, Jvm client, Class<?> main, String... arguments) throws IOException {
        return launch(host, server, client, main, arguments);
    }

    static Pair launch(TestHost on, Jvm server, Jvm client, Class<?> main, String... arguments) throws IOException {
        String description =
                client.jdk() + (client.rules() == null ? " plain " : " agent ") + String.join(" ", arguments);
        Assumptions.assumeTrue(description.contains(System.getProperty("faults.only", "")));
        String[] added = System.getProperty("faults.arguments", "").split(" ", -1);
        String[] flags = {
            "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-DhangSeconds=" + Long.getLong("faults.hangSeconds", 30)
        };
        return Pair.start(
                new Pair.Side(on, server.flags(flags)),
                new Pair.Side(on, client.flags(flags)),
                main,
                Stream.concat(Arrays.stream(arguments), Arrays.stream(added)).toArray(String[]::new));
    }

    static void assertNoViolation(Pair pair) throws IOException {
        String violations = violations(pair);
        if (!violations.isEmpty()) {
            fail("%s", violations);
        }
    }

    /** Waits until both programs have succeeded or one has failed. After a failure, returns all that both printed. */
    private static String violations(Pair pair) throws IOException {
        Child server = pair.server();
        Child client = pair.client();
        long deadline = System.nanoTime() + LONGEST_RUN.toNanos();
        while (!(server.hasEnded() && client.hasEnded())
                && !hasFailed(server)
                && !hasFailed(client)
                && deadline - System.nanoTime() > 0) {
            LockSupport.parkNanos(POLL.toNanos());
        }
        boolean succeeded = server.hasEnded() && client.hasEnded() && !hasFailed(server) && !hasFailed(client);
        return succeeded && !(server.out() + client.out()).contains("VIOLATION")
                ? ""
                : transcript("acceptor", server) + transcript("connector", client);
    }

    private static boolean hasFailed(Child child) throws IOException {
        return child.hasEnded() && child.status() != 0;
    }

    private static String transcript(String role, Child child) throws IOException {
        return "\n--- the " + role + ", in " + child.folder() + "\n" + child.out() + "--- its standard error\n"
                + child.err();
    }
}
