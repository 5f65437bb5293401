package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.testapps.apps.faults.DeepBystanders;
import io.rdmasock.testapps.apps.faults.DeepCalls;
import io.rdmasock.testapps.apps.faults.DeepCalls.Call;
import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import io.rdmasock.testapps.harness.Pair;
import java.io.IOException;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Socket calls that really run out of stack leave the stream right or reset, and no lock held. */
class StackOverflowIT extends WithFaults {
    @ParameterizedTest
    @EnumSource
    void theJdkAloneSurvivesTheCalls(Call call) throws IOException {
        overflow(call, Jvm.plain(jdkFor(call)), Jvm.plain(jdkFor(call)));
    }

    @ParameterizedTest
    @EnumSource
    void theStreamIsRightOrResetAndOthersAreUnharmed(Call call) throws IOException {
        Jdk jdk = jdkFor(call);
        Pair pair = overflow(call, Jvm.withAgent(jdk, Jvm.REQUIRED), faultyAgent(jdk, Jvm.REQUIRED));
        assertThat(pair.server().report().count("connections.shm"))
                .isGreaterThanOrEqualTo(pair.client().number("overflowed"));
        assertThat(pair.server().report().count("bytes.shm.received")).isPositive();
    }

    /** The worst case: each compiler makes the agent's check of the stack, and all else has the interpreter's frames. */
    @ParameterizedTest
    @CsvSource({"-Xint,false,false", "-XX:TieredStopAtLevel=1,true,false", "-XX:-TieredCompilation,false,true"})
    void onlyACallThatThrowsAndEndsItsOwnStreamDoesHarm(String compiler, boolean shared, boolean newestJdk)
            throws IOException {
        Child child = faultyAgent(newestJdk ? Jdk.newest() : Jdk.CURRENT, Jvm.REQUIRED)
                .flags("-Xcomp", "-XX:CompileCommand=quiet", "-XX:CompileCommand=compileonly,*.StackRoom::*", compiler)
                .flags("-XX:StackReservedPages=0", "-Drdmasock.shared-links=" + shared)
                .start(host, DeepBystanders.class)
                .succeed();
        long checked = 0;
        for (DeepBystanders.Call call : DeepBystanders.Call.values()) {
            checked += child.number(call + "-bytes");
            assertThat(child.number(call.name())).as("overflows of %s", call).isPositive();
        }
        assertThat(child.report().count("bytes.shm.received")).isGreaterThan(checked * 9 / 10);
        assertThat(child.report().count("sharedLinks.sent") > 0).isEqualTo(shared);
    }

    private static Jdk jdkFor(Call call) {
        return call == Call.READ || call == Call.CLOSE ? Jdk.newest() : Jdk.CURRENT;
    }

    private Pair overflow(Call call, Jvm server, Jvm overflowing) throws IOException {
        // With reserved pages, the JDK's ReentrantLock throws a delayed error after it has locked, and stays locked.
        // Compiled code changes the frames' sizes from run to run.
        Jvm client = overflowing.flags("-XX:StackReservedPages=0", "-Xint");
        Pair pair = launch(server, client, DeepCalls.class, "call=" + call);
        assertNoViolation(pair);
        assertThat(pair.client().number("overflowed")).isPositive();
        assertThat(pair.client().number("clean-in-a-row")).isPositive();
        Map<String, Integer> accepted = bytesByConnection(pair.client(), "accepted");
        assertThat(bytesByConnection(pair.server(), "clean-end"))
                .isNotEmpty()
                .allSatisfy((depth, read) -> assertThat(read)
                        .as("the bytes before the clean end, with calls from depth %s", depth)
                        .isGreaterThanOrEqualTo(accepted.get(depth)));
        return pair;
    }

    private static Map<String, Integer> bytesByConnection(Child child, String word) throws IOException {
        return Pattern.compile("(?m)^" + word + " (\\d+) (\\d+)$")
                .matcher(child.out())
                .results()
                .collect(Collectors.toMap(line -> line.group(1), line -> Integer.valueOf(line.group(2))));
    }
}
