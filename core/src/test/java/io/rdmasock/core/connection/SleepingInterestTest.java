package io.rdmasock.core.connection;

import static io.rdmasock.bindings.libc.LibcConstants.POLLIN;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.core.engine.Await;
import io.rdmasock.core.link.Link;
import io.rdmasock.core.link.pipe.FakeLink;
import io.rdmasock.core.stress.StressInterest;
import io.rdmasock.core.wait.Interest;
import io.rdmasock.core.wire.FrameType;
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
        protected int prepareForLink(Link link) {
            calls.add("watch the link");
            return FakeLink.SETS_BELL;
        }

        @Override
        protected void linkChanged() {
            calls.add(pair.localLink.closes() == 0 ? "the open link ends" : "the closed link ends");
        }

        @Override
        protected void wake() {
            calls.add("wake");
        }

        @Override
        protected void closed() {
            calls.add(pair.localLink.closes() == 0 ? "closed" : "closed after the link");
        }
    };

    SleepingInterestTest() throws IOException {}

    @BeforeEach
    void sleepOnTheLink() throws IOException {
        pair.link();
        interest.setEvents(POLLIN, false);
        assertThat(calls).containsExactly("watch the link");
        calls.clear();
    }

    @AfterEach
    void close() throws IOException {
        pair.close();
    }

    @Test
    void aControlFrameLeavesItAsleepAndTheLinkArmed() throws IOException {
        LinkControl peer = pair.peer.connection.linkControl;
        peer.timeRoundTrip();
        Await.until("the reactor has answered", () -> pair.localLink.hasSent(FrameType.PONG));

        assertThat(calls).isEmpty();
        assertThat(pair.localLink.fake.wasSetRung()).isFalse();
        assertThat(pair.localLink.isArmed()).isTrue();
    }

    @Test
    void dataRingsItsBellAndTheSetWakesIt() throws IOException {
        pair.peer.send("data");
        assertThat(pair.localLink.fake.wasSetRung()).isTrue();

        pair.localLink.fake.pollAsSet();
        assertThat(calls).containsExactly("wake");
        assertThat(interest.poll()).isEqualTo(POLLIN);
    }

    /** A stream names one bell, so the reactor stands in for several. */
    @Test
    void dataWakesTheInterestsOfTwoSets() throws IOException {
        StressInterest other = new StressInterest(pair.local.connection, null);
        other.setEvents(POLLIN, false);

        pair.peer.send("data");
        Await.until("both are woken", () -> other.wasWoken && calls.contains("wake"));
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

        assertThat(calls).containsExactly("closed");
    }

    @Test
    void aResetWakesItBeforeTheLinkIsClosed() throws IOException {
        pair.throwUnderLock();

        assertThat(calls).containsExactly("wake", "the open link ends");
        pair.assertLocalEndWasReset();
    }

    @Test
    void itHearsOfAFailedLinkBeforeThatIsClosed() throws IOException {
        pair.failLink();

        assertThat(calls).containsOnlyOnce("the open link ends").doesNotContain("the closed link ends");
        pair.peer.send("data");
        assertThat(pair.local.receive(4)).isEqualTo("data");
        Await.until("the interest watches TCP", () -> calls.contains("watch TCP"));
    }
}
