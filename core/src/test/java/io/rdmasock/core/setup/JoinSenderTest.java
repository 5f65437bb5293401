package io.rdmasock.core.setup;

import static io.rdmasock.core.engine.Await.HANG_MILLIS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.LinkKind;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.config.RdmaOptions;
import io.rdmasock.core.connection.FakeLink;
import io.rdmasock.core.engine.Await;
import io.rdmasock.core.engine.EngineFixture;
import io.rdmasock.core.link.Link;
import io.rdmasock.core.link.LinkCallback;
import io.rdmasock.core.link.TcpPath;
import io.rdmasock.core.link.Transport;
import io.rdmasock.core.link.shared.SharedLink;
import io.rdmasock.core.wire.AddressPair;
import io.rdmasock.core.wire.Answer;
import io.rdmasock.core.wire.Offer;
import java.net.InetSocketAddress;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class JoinSenderTest implements LinkCallback {
    private final CompletableFuture<Reason> refusal = new CompletableFuture<>();

    @Override
    public void linked(Link link, Answer answer) {
        refusal.completeExceptionally(new AssertionError("nobody could have answered"));
    }

    @Override
    public void failed(FallbackCause why) {
        refusal.complete(why.reason());
    }

    /** Returns after how many reviews the link ended. It holds the reactor, so no other review comes in between. */
    private int reviewUntilLinkEnds(LinkManager links, Link silent, InetSocketAddress server) {
        JoinDialer.Route route = new JoinDialer.Route(server.getAddress(), server, LinkKind.SHM, RdmaOptions.NONE, 0);
        JoinSender sender = new JoinSender(new JoinDialer(links, route, TcpPath.UNKNOWN));
        assertThat(links.transports.limits().sharedLinks().tryTake(1)).isTrue();
        assertThat(sender.start(silent)).isTrue();
        Join join = new Join(new Offer(new AddressPair(server, server), false), this);
        join.isRepeated = true;
        sender.send(join);
        int reviews = 0;
        for (; sender.mayJoin() && reviews < 1000; reviews++) {
            sender.review();
        }
        return reviews;
    }

    /** A paused process makes no reviews, so its pause does not count against the peer. */
    @Test
    void aJoinsTimeOutIsCountedInReviews() throws Exception {
        try (EngineFixture fixture = new EngineFixture()) {
            LinkManager links = SetupTest.linksOf(fixture.engine);
            Link silent = FakeLink.pair();
            int reviews = Await.on(links.reactor, () -> reviewUntilLinkEnds(links, silent, fixture.address));
            assertThat(reviews * SharedLink.REVIEW_NANOS).isEqualTo(Transport.TIMEOUT_NANOS);
            assertThat(refusal.get(HANG_MILLIS, MILLISECONDS)).isEqualTo(Reason.STALLED);
        }
    }
}
