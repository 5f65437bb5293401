package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.SoftAssertions.assertSoftly;

import io.rdmasock.testapps.apps.conformance.Conformance;
import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import io.rdmasock.testapps.harness.LocalHost;
import io.rdmasock.testapps.harness.TestHost;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Runs the conformance scenarios, and compares what they saw. */
final class Transcripts {
    /**
     * The connections that scenarios fill and leave unread for a while. On a slow machine that while can last a second,
     * after which both ends rightly go back to TCP.
     */
    private static final int FILLED_CONNECTIONS = 10;

    private static final String PASSWORD = "conformance";

    private static Path keyStore;

    private Transcripts() {}

    /** One self-signed key serves as the server's key and the client's trust. */
    private static synchronized Path keyStore(TestHost testHost) throws IOException {
        Path file = testHost.newFolder("key").resolve("key.p12");
        if (keyStore == null) {
            try (LocalHost host = new LocalHost()) {
                host.shell("'%s/bin/keytool' -genkeypair -keyalg EC -dname CN=test -storepass %s -keystore '%s'"
                        .formatted(Jdk.CURRENT.home(), PASSWORD, file));
            }
            keyStore = file;
            return file;
        }
        return Files.copy(keyStore, file);
    }

    static Child start(TestHost testHost, Jvm jvm, String... arguments) throws IOException {
        Path key = keyStore(testHost);
        for (String store : List.of("keyStore", "trustStore")) {
            jvm = jvm.flags(
                    "-Djavax.net.ssl." + store + "=" + key, "-Djavax.net.ssl." + store + "Password=" + PASSWORD);
        }
        return jvm.start(testHost, Conformance.class, arguments);
    }

    static void assertSame(Child actual, Child onTcp) throws IOException {
        List<String> expected = onTcp.succeed().out().lines().toList();
        List<String> seen = actual.succeed().out().lines().toList();
        assertThat(seen).isNotEmpty().hasSameSizeAs(expected);
        assertSoftly(softly -> {
            for (int i = 0; i < seen.size(); i++) {
                softly.assertThat(seen.get(i)).isEqualTo(expected.get(i));
            }
        });
    }

    /** Each scenario has checked that its connection moved; only the scenario's own actions may have moved it back. */
    static void assertStayedOn(String link, Child child) throws IOException {
        assertThat(child.report().count("connections." + link)).isGreaterThan(100);
        assertThat(child.report().json().getAsJsonObject("movedBack").keySet())
                .isSubsetOf("closed", "exited", "urgent-data", "link-failed", "slow-reader");
        assertThat(child.report().count("movedBack.slow-reader.count")).isLessThanOrEqualTo(2 * FILLED_CONNECTIONS);
    }
}
