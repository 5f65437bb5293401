package io.rdmasock.core.link.shm;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.Quota;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.engine.Await;
import io.rdmasock.core.engine.SharedRuntime;
import io.rdmasock.core.link.LinkStream;
import io.rdmasock.core.link.LinkTerms;
import io.rdmasock.core.link.driver.LinkDriver;
import io.rdmasock.core.protocol.StreamConfig;
import io.rdmasock.core.wire.ControlFrame;
import io.rdmasock.core.wire.FrameType;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/** One end of a real shm link with its driver, and one stream that no connection uses. */
final class ShmEnd implements LinkDriver.Owner {
    static final long HOUR_NANOS = TimeUnit.HOURS.toNanos(1);

    final Quota blocks = new Quota(8 << 20);
    final Quota bells = new Quota(1);
    final ShmDriver driver;
    final CompletableFuture<Reason> ended = new CompletableFuture<>();
    ShmEnd peer;
    LinkStream stream;

    private final CompletableFuture<LinkStream> accepted = new CompletableFuture<>();
    private final CountDownLatch closed = new CountDownLatch(1);

    private ShmEnd(ShmChannel channel, boolean isConnector, long idleNanos) throws IOException {
        SharedRuntime.ENVIRONMENT.prepare();
        LinkTerms terms = new LinkTerms(isConnector, true, LinkTerms.OWN_EAGER_LIMIT, SharedRuntime.ENVIRONMENT);
        driver = new ShmDriver(channel, terms, SharedRuntime.REACTOR, blocks, bells);
        driver.start(this, new StreamConfig(LinkTerms.OWN_EAGER_LIMIT, HOUR_NANOS, idleNanos), closed::countDown);
    }

    /** Opens a link, and returns the listener's end. */
    static ShmEnd open(long listenersIdleNanos) throws Exception {
        ShmPair.Outcome accepted = new ShmPair.Outcome();
        try (ShmPair pair = new ShmPair(accepted::accept)) {
            return on(pair.dial().channel(), accepted.channel(), listenersIdleNanos);
        }
    }

    static ShmEnd on(ShmChannel connectors, ShmChannel listeners, long listenersIdleNanos) throws Exception {
        ShmEnd connector = ShmPair.onReactor(() -> new ShmEnd(connectors, true, HOUR_NANOS));
        ShmEnd listener = ShmPair.onReactor(() -> new ShmEnd(listeners, false, listenersIdleNanos));
        listener.peer = connector;
        connector.stream = connector.driver.link().open();
        connector.stream.sendControl(FrameType.JOIN, 0);
        listener.stream = listener.accepted.get(Await.HANG_MILLIS, TimeUnit.MILLISECONDS);
        return listener;
    }

    @Override
    public void accepted(LinkStream joined) {
        joined.takeControl(new ControlFrame());
        accepted.complete(joined);
    }

    @Override
    public void review() {}

    @Override
    public void ended(FallbackCause why) {
        ended.complete(why.reason());
    }

    void writeByte() {
        assertThat(stream.tryWrite(new byte[1], 0, 1)).isTrue();
    }

    /** Returns once the channel is closed. */
    void close() throws IOException {
        stream.close();
        driver.retire(FallbackCause.of(Reason.CLOSED));
        Await.until("the channel is closed", () -> closed.getCount() == 0);
    }

    void closeBothEnds() throws IOException {
        close();
        peer.close();
    }
}
