package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.testapps.apps.LateProperties;
import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import io.rdmasock.testapps.harness.Pair;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Properties that a program sets long after start-up work as they do without the agent. */
class LatePropertiesIT extends OnHost {
    private static final String LOG_CLASSES = "-Xlog:class+init=info:file=classes:none";

    /** The parts of the JDK that read properties once, and that the JVM does not start for a Java agent anyway. */
    private static final Pattern CONFIGURABLE = Pattern.compile("Initializing '(java/net/(Inet|Network|Proxy|URLConn)"
            + "|sun/net/(?!www/(ParseUtil|protocol/(file|jar)/Handler)|util/)|sun/nio/ch/(?!RdmaSock)"
            + "|java/nio/file/(FileSystems|TempFileHelper)|java/io/(File\\$TempDirectory|DeleteOnExitHook|Object.*Stream')"
            + "|java/security/Secur(ity|eRandom)'|sun/security/(jca|provider)/|javax/|java/lang/(ProcessImpl|management)"
            + "|java/util/(logging/|TimeZone|Formatter|concurrent/(ForkJoinPool|ThreadLocalRandom))|java/time/zone/)");

    static Stream<Arguments> waysToLoadNativeCode() {
        return Jdk.all().stream()
                .flatMap(jdk -> Stream.of(
                        Arguments.of(jdk, "java.net.preferIPv6Addresses", "-Ddefault"),
                        Arguments.of(jdk, "java.net.preferIPv4Stack", "-Djffi.extract.dir=.")));
    }

    @ParameterizedTest
    @MethodSource("waysToLoadNativeCode")
    void afterTheAgentHasAnsweredACommand(Jdk jdk, String property, String flag) throws IOException {
        Child plain = Jvm.plain(jdk).start(host, LateProperties.class, "set=" + property);
        Child guest = Jvm.withAgent(jdk, "connect 127.0.0.9 1\nbind localhost 1")
                .flags(flag, LOG_CLASSES)
                .start(host, LateProperties.class, "set=" + property);
        List<String> expected = effects(plain);
        Commands jar = new Commands(host, Jdk.CURRENT);
        guest.awaitThat("answered", () -> jar.start("stat", "" + guest.pid()).status() == 0);

        assertThat(Files.readAllLines(guest.folder().resolve("classes")))
                .anyMatch(line -> line.contains("/JffiLibC'"))
                .filteredOn(line -> CONFIGURABLE.matcher(line).find() && !line.contains("(no method)"))
                .isEmpty();
        assertThat(effects(guest)).isEqualTo(expected).contains("late keystore late", "late process refused");
    }

    @ParameterizedTest
    @MethodSource("io.rdmasock.testapps.harness.Jdk#all")
    void afterALinkHasCarriedBytes(Jdk jdk) throws IOException {
        String[] arguments = {"exchange", "warmMillis=0", "rounds=1", "bytes=20000000"};
        List<String> expected = effects(Pair.start(host, Jvm.plain(jdk), LateProperties.class, arguments)
                .client());
        Jvm jvm = Jvm.withAgent(jdk, Jvm.REQUIRED);
        Pair pair = Pair.start(host, jvm, LateProperties.class, arguments);

        for (Child end : pair.both()) {
            assertThat(effects(end)).isEqualTo(expected);
            assertThat(end.report().count("bytes.shm.sent")).isGreaterThan(15_000_000);
        }
    }

    private static List<String> effects(Child child) throws IOException {
        child.value("waiting");
        Files.createFile(child.folder().resolve("go"));
        List<String> effects = child.succeed()
                .out()
                .lines()
                .filter(line -> line.startsWith("late "))
                .toList();
        assertThat(effects).contains("late logManager OwnLogManager", "late zone Pacific/Chatham");
        return effects;
    }
}
