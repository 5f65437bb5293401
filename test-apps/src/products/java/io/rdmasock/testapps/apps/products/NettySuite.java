package io.rdmasock.testapps.apps.products;

import io.rdmasock.testapps.apps.Options;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeoutException;
import org.junit.platform.engine.FilterResult;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.Launcher;
import org.junit.platform.launcher.LauncherDiscoveryRequest;
import org.junit.platform.launcher.PostDiscoveryFilter;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;
import org.junit.platform.launcher.listeners.TestExecutionSummary;

/**
 * Runs socket tests of Netty's own suite between the two {@link SuiteEnd}s. {@code tests} lists them as {@code CLASS}
 * or {@code CLASS#METHOD}, and {@code without} lists methods to leave out. It fails unless every one runs and passes.
 * The tests in {@code linked} run first, and get each connection only once it is on a link.
 */
public final class NettySuite {
    private static final String PACKAGE = "io.netty.testsuite.transport.socket.";

    private NettySuite() {}

    public static void main(String[] arguments) throws IOException, InterruptedException {
        Options options = new Options(arguments);
        Set<String> without = Set.of(options.text("without", "").split(",", -1));
        Launcher launcher = LauncherFactory.create();
        LinkWait wait = new LinkWait();
        SuiteEnd.linkWait = wait;
        boolean allPassed = allPass(launcher, options.text("linked", ""), without);
        System.out.println("all-linked " + wait.allAreLinked());
        SuiteEnd.linkWait = null;
        allPassed &= allPass(launcher, options.text("tests", ""), without);
        System.out.println("server " + SuiteEnd.SERVER.transportsSeen());
        System.out.println("client " + SuiteEnd.CLIENT.transportsSeen());
        System.out.println("connections " + connectionsThatTheKernelMade());
        System.exit(allPassed ? 0 : 1);
    }

    private static boolean allPass(Launcher launcher, String tests, Set<String> without) {
        boolean allPassed = true;
        for (String test : tests.split(",", -1)) {
            allPassed &= passes(launcher, test, without);
        }
        return allPassed;
    }

    private static boolean passes(Launcher launcher, String test, Set<String> without) {
        SummaryGeneratingListener listener = new SummaryGeneratingListener();
        long start = System.nanoTime();
        launcher.execute(request(test, without), listener, new FailurePrinter());
        TestExecutionSummary summary = listener.getSummary();
        long passed = summary.getTestsSucceededCount();
        long found = summary.getTestsFoundCount();
        System.out.println(
                test + " passed " + passed + " of " + found + " in " + (System.nanoTime() - start) / 1_000_000 + " ms");
        return passed > 0 && passed == found && summary.getTotalFailureCount() == 0;
    }

    private static LauncherDiscoveryRequest request(String test, Set<String> without) {
        PostDiscoveryFilter selected = descriptor -> FilterResult.includedIf(descriptor
                .getSource()
                .filter(MethodSource.class::isInstance)
                .map(source -> name((MethodSource) source))
                .filter(name -> without.contains(name) || (test.contains("#") && !name.equals(test)))
                .isEmpty());
        return LauncherDiscoveryRequestBuilder.request()
                .selectors(DiscoverySelectors.selectClass(PACKAGE + test.replaceFirst("#.*", "")))
                .filters(selected)
                .configurationParameter("junit.jupiter.execution.timeout.default", "60s")
                .configurationParameter("junit.jupiter.execution.timeout.thread.mode.default", "SEPARATE_THREAD")
                .build();
    }

    private static String name(MethodSource method) {
        return method.getClassName().substring(PACKAGE.length()) + "#" + method.getMethodName();
    }

    /** Counts the TCP connections that listeners in this network namespace have completed. */
    private static long connectionsThatTheKernelMade() throws IOException {
        List<List<String>> table = Files.readAllLines(Path.of("/proc/net/snmp")).stream()
                .filter(line -> line.startsWith("Tcp:"))
                .map(line -> List.of(line.split(" ", -1)))
                .toList();
        return Long.parseLong(table.get(1).get(table.get(0).indexOf("PassiveOpens")));
    }

    private static final class FailurePrinter implements TestExecutionListener {
        @Override
        public void executionFinished(TestIdentifier test, TestExecutionResult result) {
            result.getThrowable().ifPresent(cause -> {
                System.out.println(result.getStatus() + " " + test.getLegacyReportingName() + ": " + cause);
                cause.printStackTrace();
                if (cause instanceof TimeoutException) {
                    // The test's own thread only waits. It is an event loop that shows the cause.
                    Thread.getAllStackTraces()
                            .forEach((thread, stack) -> System.err.println(thread + " " + Arrays.toString(stack)));
                }
            });
        }
    }
}
