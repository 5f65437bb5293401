package io.rdmasock.core.connection;

import static io.rdmasock.core.engine.SharedRuntime.REACTOR;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.engine.Await;
import io.rdmasock.core.engine.SharedRuntime;
import io.rdmasock.core.link.shared.SharedLink;
import io.rdmasock.core.protocol.Multiplexer;
import io.rdmasock.core.protocol.StreamConfig;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class UnusedSharedLinkTest {
    /** As the listener, it accepts each join and closes its sublink at once. As the connector, it never closes one. */
    private static final class End implements SharedLink.Owner {
        final CompletableFuture<Reason> ended = new CompletableFuture<>();
        final SharedLink shared;
        private final boolean isConnector;

        End(FakeLink link, boolean isConnector, long idleNanos) {
            this.isConnector = isConnector;
            StreamConfig config = new StreamConfig(StreamConfig.ONE_FRAME, HOURS.toNanos(1), idleNanos);
            shared = new SharedLink(link, isConnector, SharedRuntime.context(0).environment(), REACTOR, config, this);
            shared.start();
        }

        @Override
        public void onHandshake(Multiplexer.Handshake handshake) {
            if (isConnector) {
                shared.multiplexer.settle(handshake, true);
            } else {
                shared.multiplexer.accept(handshake, new byte[1]).close();
            }
        }

        @Override
        public void ended(FallbackCause why) {
            ended.complete(why.reason());
        }
    }

    @Test
    void aPeerThatWithholdsItsCloseDoesNotKeepTheLinkOpen() throws Exception {
        FakeLink link = FakeLink.pair();
        End connector = Await.on(REACTOR, () -> new End(link, true, HOURS.toNanos(1)));
        connector.shared.multiplexer.join(new byte[1]);
        End listener = Await.on(REACTOR, () -> new End(link.peer(), false, MILLISECONDS.toNanos(300)));
        assertThat(listener.ended.get(Await.HANG_MILLIS, MILLISECONDS)).isEqualTo(Reason.IDLE);
        assertThat(listener.shared.multiplexer.sublinks()).isEqualTo(1);
        connector.shared.multiplexer.fail(FallbackCause.of(Reason.CLOSED));
    }
}
