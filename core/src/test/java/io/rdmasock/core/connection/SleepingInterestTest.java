package io.rdmasock.core.connection;

import static io.rdmasock.bindings.libc.LibcConstants.POLLIN;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.core.engine.Await;
import io.rdmasock.core.wait.Interest;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** An interest that stays asleep across events, as a selector's does. The test's thread stands for the selector. */
class SleepingInterestTest {
    private final ConnectionPair pair = new ConnectionPair(ConnectionPair.NO_SPIN);
    private final List<String> calls = new CopyOnWriteArrayList<>();

    private final Interest interest = new Interest(pair.local.connection) {
        @Override
        protected void watchTcp(int pollEvents) {
            calls.add("watch TCP");
        }

        @Override
        protected void watchLink(int before, int now) {
            String link = pair.localLink.closes() == 0 ? "the open link" : "the closed link";
            calls.add((now == NO_FD ? "unwatch " : "watch ") + link);
        }

        @Override
        protected void wake() {
            calls.add("wake");
        }

        @Override
        protected void closed() {
            calls.add("closed");
        }
    };

    SleepingInterestTest() throws IOException {}

    @BeforeEach
    void sleepOnTheLink() throws IOException {
        pair.link();
        interest.setEvents(POLLIN, false);
        assertThat(calls).containsExactly("watch the open link");
        calls.clear();
    }

    @AfterEach
    void close() throws IOException {
        pair.close();
    }

    @Test
    void aWakeUpWithoutDataLeavesTheLinkArmed() throws IOException {
        int wakeUps = pair.localLink.wakeUps();
        pair.local.send("data");
        Await.until("the peer has answered a probe", () -> {
            pair.local.connection.linkControl.checkLink(1);
            pair.peer.connection.operations.available();
            return pair.localLink.wakeUps() > wakeUps;
        });

        interest.linkWoke();

        assertThat(calls).isEmpty();
        assertThat(pair.localLink.isArmed()).isTrue();
        assertThat(pair.peer.receive(4)).isEqualTo("data");
    }

    @Test
    void dataThatAnotherThreadTakesFromTheLinkWakesIt() throws IOException {
        pair.peer.send("data");

        assertThat(pair.local.receive(1)).isEqualTo("d");

        assertThat(calls).containsExactly("wake");
    }

    @Test
    void closeEndsItBeforeTheLinkIsClosed() throws IOException {
        pair.local.close();

        assertThat(calls).containsExactly("unwatch the open link", "closed");
    }

    @Test
    void aResetWakesItBeforeTheLinkIsClosed() throws IOException {
        pair.throwUnderLock();

        assertThat(calls).containsExactly("unwatch the open link", "wake");
        pair.assertLocalEndWasReset();
    }

    @Test
    void itStopsWatchingAFailedLinkBeforeThatIsClosed() throws IOException {
        pair.failLink();

        assertThat(calls).startsWith("unwatch the open link");
        Await.until("the interest watches TCP", () -> calls.contains("watch TCP"));
    }
}
