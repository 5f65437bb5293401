package io.rdmasock.core.connection;

import static io.rdmasock.bindings.libc.LibcConstants.POLLIN;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.core.engine.Await;
import io.rdmasock.core.engine.SharedRuntime;
import io.rdmasock.core.link.Link;
import io.rdmasock.core.link.pipe.FakeLink;
import io.rdmasock.core.wait.Interest;
import io.rdmasock.core.wire.Commit;
import io.rdmasock.core.wire.FrameType;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;

class EdgeTriggeredTest {
    @Test
    void aShortReadThatLeavesBytesInTheKernelRenewsTheEdge() throws IOException {
        try (ConnectionPair pair = new ConnectionPair(ConnectionPair.NO_SPIN)) {
            pair.newLink();
            pair.peerLink.beforeMark(pair.localLink::holdFrames);
            pair.handOverToBothEnds();
            Await.until("the peer has marked", () -> pair.peerLink.hasSent(FrameType.MARK));
            Await.until("the check is over", () -> pair.localLink.hasSent(FrameType.DIGEST));
            List<Integer> renewed = new CopyOnWriteArrayList<>();
            watch(pair, renewed);

            // The read has to find the MARK before the reactor does.
            Semaphore paused = new Semaphore(0);
            Semaphore resume = new Semaphore(0);
            SharedRuntime.REACTOR.execute(() -> {
                paused.release();
                resume.acquireUninterruptibly();
            });
            paused.acquireUninterruptibly();
            try {
                // This shows the first MARK, and holds back the one that follows the write.
                pair.localLink.holdFrames();
                pair.peer.send("x".repeat(1000));
                pair.local.socket.poll(POLLIN, Await.HANG_MILLIS);

                assertThat(pair.local.read(pair.local.buffer(2000))).isEqualTo(Commit.BYTES);
                assertThat(renewed).containsExactly(POLLIN);
            } finally {
                resume.release();
            }
        }
    }

    private static void watch(ConnectionPair pair, List<Integer> renewed) {
        new Interest(pair.local.connection) {
            @Override
            protected void renewTcpEdge(int pollEvents) {
                renewed.add(pollEvents);
            }

            @Override
            protected void watchTcp(int pollEvents) {}

            @Override
            protected int prepareForLink(Link link) {
                return FakeLink.SETS_BELL;
            }

            @Override
            protected void wake() {}

            @Override
            protected void closed() {}
        }.setEvents(POLLIN, false);
    }
}
