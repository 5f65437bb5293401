package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.testapps.apps.Many;
import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import io.rdmasock.testapps.harness.Pair;
import java.io.IOException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** In a user namespace that maps nobody, every agent and every socket seems to have the same user. */
class UserNamespacesIT extends OnHost {
    @ParameterizedTest
    @CsvSource({"-U, -Ur", "-Ur, -U"})
    void anEndThatCannotTellUsersApartTakesNoLink(String ofServer, String ofClient) throws IOException {
        Jvm required = Jvm.withAgent(Jdk.CURRENT, Jvm.REQUIRED);
        Pair pair = start(unshared(AGENT, ofServer), unshared(required, ofClient), Many.class);
        Child client = pair.client();
        assertThat(client.status()).isNotZero();
        assertThat(client.err()).contains("mode=require: a user namespace hides which user");
        assertThat(client.report().reasonsForTcp()).containsExactly("unmapped-owner");
    }

    /** With performance counters, the JVM would leave a folder in /tmp that has another user's name, and block that user's. */
    private static Jvm unshared(Jvm jvm, String options) {
        return jvm.flags("-XX:-UsePerfData").under("unshare", options);
    }
}
