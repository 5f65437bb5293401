package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmasock.testapps.apps.Exchange;
import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.Jvm;
import io.rdmasock.testapps.harness.Pair;
import io.rdmasock.testapps.harness.Project;
import java.io.IOException;
import java.net.URI;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** Tests the harness itself: an internal error of any agent has to fail the test that started it. */
class InternalErrorCheckIT extends OnHost {
    /** Logs an error with the agent's own code, so that a change of the line's wording can't disable the check. */
    public static final class LogsAnError {
        private LogsAnError() {}

        public static void main(String[] arguments) throws IOException, ReflectiveOperationException {
            URL classes = URI.create("jar:" + Project.AGENT.toUri() + "!/impl/").toURL();
            try (URLClassLoader loader = new URLClassLoader(new URL[] {classes})) {
                loader.loadClass("io.rdmasock.core.common.InternalErrors")
                        .getMethod("record", Throwable.class)
                        .invoke(null, new IllegalStateException("injected"));
            }
        }
    }

    @Test
    void aLoggedErrorFailsTheTest() throws IOException {
        PLAIN.start(host, LogsAnError.class).succeed();

        assertThatThrownBy(host::endChildren).hasMessageContainingAll("unexpected internal error", "injected");
    }

    @Test
    void anErrorThatOnlyTheReportCountsFailsTheTest() throws IOException {
        Pair pair = Pair.start(host, AGENT, Exchange.class, "warmMillis=0", "bytes=1000")
                .succeed();
        Path report = pair.client().folder().resolve(Jvm.REPORT);
        Files.writeString(report, Files.readString(report).replaceFirst("(\"internalErrors\":\\s*)0", "$12"));

        assertThatThrownBy(host::endChildren).hasMessageContainingAll("unexpected internal error", "internalErrors");
    }

    @Test
    void aTestThatInjectsFaultsCanOptOut() throws IOException {
        Child child = PLAIN.expectingInternalErrors()
                .flags("-Xmx64m")
                .start(host, LogsAnError.class)
                .succeed();
        host.endChildren();

        assertThat(child.err()).contains("internal error");
    }
}
