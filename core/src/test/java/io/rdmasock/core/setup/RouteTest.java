package io.rdmasock.core.setup;

import static io.rdmasock.core.engine.SharedRuntime.REACTOR;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.LinkKind;
import io.rdmasock.core.common.QueueBudget;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.config.Config;
import io.rdmasock.core.config.ConfigException;
import io.rdmasock.core.config.RdmaOptions;
import io.rdmasock.core.connection.ConnectionContext;
import io.rdmasock.core.engine.Await;
import io.rdmasock.core.engine.SharedRuntime;
import io.rdmasock.core.link.LinkCallback;
import io.rdmasock.core.link.LinkStream;
import io.rdmasock.core.link.OfferTaker;
import io.rdmasock.core.link.TcpPath;
import io.rdmasock.core.link.Transport;
import io.rdmasock.core.link.driver.LinkDriver;
import io.rdmasock.core.link.pump.FakeQueuePair;
import io.rdmasock.core.stress.StressConnection;
import io.rdmasock.core.stress.StressFields;
import io.rdmasock.core.wire.AddressPair;
import io.rdmasock.core.wire.Answer;
import io.rdmasock.core.wire.LinkRefusedException;
import io.rdmasock.core.wire.Offer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Joins on RDMA links whose listener never answers them, so that each keeps its stream. */
class RouteTest implements Transport, Join.Outcome {
    private static final AddressPair ADDRESSES = StressConnection.ADDRESSES;

    private final List<FakeQueuePair> opened = new CopyOnWriteArrayList<>();
    private final List<Reason> refusals = new CopyOnWriteArrayList<>();
    private final AtomicInteger dials = new AtomicInteger();
    private volatile int linksOfListener = Integer.MAX_VALUE;
    private volatile boolean listenerShares = true;
    private LinkManager links;
    private Route route;
    private int joins;

    @SuppressWarnings("unchecked")
    private void start(String settings) throws ConfigException {
        ConnectionContext context = SharedRuntime.context(0);
        links = new LinkManager(
                REACTOR,
                Config.of(settings.contains("max-pinned") ? settings : "set max-pinned 64m\n" + settings)
                        .settings(),
                context.environment(),
                context.config(),
                new QueueBudget(1),
                context.spins().warmUp,
                null);
        ((Map<LinkKind, Transport>) StressFields.get(StressFields.of(Transports.class, "byKind"), links.transports))
                .put(LinkKind.RDMA, this);
        route = new Route(
                links,
                new Route.Key(ADDRESSES.client().getAddress(), ADDRESSES.server(), LinkKind.RDMA, RdmaOptions.NONE, 0));
    }

    @Override
    public void dial(Offer offer, RdmaOptions options, TcpPath tcp, LinkCallback callback) {
        boolean hasRoom = dials.incrementAndGet() <= linksOfListener;
        REACTOR.execute(() -> {
            if (hasRoom) {
                FakeQueuePair pair = FakeQueuePair.withDescriptor();
                opened.add(pair);
                callback.linked(pair, new Answer(offer.shared() && listenerShares));
            } else {
                callback.failed(FallbackCause.of(Reason.MAX_PINNED));
            }
        });
    }

    @Override
    public Runnable listen(InetSocketAddress listener, List<RdmaOptions> options, OfferTaker taker) {
        throw new UnsupportedOperationException("a route only dials");
    }

    @Override
    public void joined(LinkStream stream, boolean isAccepted) {
        throw new AssertionError("nobody could have answered");
    }

    @Override
    public void failed(FallbackCause why) {
        refusals.add(why.reason());
    }

    private Join newJoin() throws LinkRefusedException {
        links.reserveStream();
        joins++;
        return new Join(new Offer(ADDRESSES, false, links.sharesLinks), this);
    }

    private void addJoins(int count) throws Exception {
        Await.on(REACTOR, () -> {
            for (int i = 0; i < count; i++) {
                route.add(newJoin(), TcpPath.UNKNOWN);
            }
            return null;
        });
    }

    /** Makes the joins at one time, and returns how many each link has got once all are sent or refused. */
    private List<Integer> join(int count) throws Exception {
        int expected = joinsSent().stream().mapToInt(sent -> sent).sum() + refusals.size() + count;
        addJoins(count);
        awaitSentOrRefused(expected);
        return joinsSent();
    }

    private void awaitSentOrRefused(int count) throws IOException {
        Await.until(
                "the joins are sent or refused",
                () -> joinsSent().stream().mapToInt(sent -> sent).sum() + refusals.size() == count);
    }

    private List<Integer> joinsSent() {
        return opened.stream().map(FakeQueuePair::joinsSent).toList();
    }

    @AfterEach
    void eachJoinFailsOnceWithItsLinksAndNothingLeaks() throws Exception {
        linksOfListener = 0;
        Await.on(REACTOR, () -> {
            opened.forEach(FakeQueuePair::fail);
            return null;
        });
        LinkLimits limits = links.transports.limits();
        Await.until(
                "all is given back",
                () -> limits.links().used() == 0 && limits.streams().used() == 0);
        assertThat(Await.on(REACTOR, route::isUnused)).isTrue();
        assertThat(opened).allMatch(FakeQueuePair::isClosed);
        assertThat(refusals).hasSize(joins);
    }

    @Test
    void fourLinksAreOpenedAndEachLaterJoinTakesTheOneWithTheFewestStreams() throws Exception {
        start("");

        assertThat(join(2)).containsExactly(1, 1);
        assertThat(join(4)).containsExactly(2, 2, 1, 1);
        assertThat(join(6)).containsExactly(3, 3, 3, 3);
    }

    @Test
    void aLinkThatFailsIsReplacedAndItsJoinsAreRepeated() throws Exception {
        start("");
        join(8);

        opened.get(0).fail();

        awaitSentOrRefused(10);
        assertThat(refusals).isEmpty();
        assertThat(joinsSent()).containsExactly(2, 2, 2, 2, 2);
    }

    @Test
    void ifAFurtherLinkIsRefusedItsJoinTakesAnOpenOne() throws Exception {
        start("");
        linksOfListener = 2;

        assertThat(join(6)).containsExactly(3, 3);
        assertThat(refusals).isEmpty();
        assertThat(links.transports.limits().links().used()).isEqualTo(2);
    }

    @Test
    void aJoinWhoseFurtherLinkIsRefusedTakesItsTurnAmongTheUnansweredOnes() throws Exception {
        start("");
        linksOfListener = 1;
        addJoins(JoinSender.MAX_UNANSWERED + 3);
        // Each turn without a pause has a further link refused.
        for (int turns = 0; turns < 10; turns++) {
            route.pause.linked();
            streamsAfterATurn();
            streamsAfterATurn();
        }
        assertThat(streamsAfterATurn()).isEqualTo(JoinSender.MAX_UNANSWERED);
        assertThat(dials).hasValueGreaterThan(3);
        assertThat(refusals).isEmpty();
    }

    /** The fake's peer returns no credits, so it sees only the first few joins. */
    private int streamsAfterATurn() throws Exception {
        Set<?> drivers = (Set<?>) StressFields.get(StressFields.of(OpenLinks.class, "open"), links.open);
        return Await.on(REACTOR, () -> {
            route.run();
            return drivers.stream()
                    .mapToInt(driver -> ((LinkDriver) driver).link().openStreams())
                    .sum();
        });
    }

    @Test
    void aRefusalOfTheFirstLinkAnswersAllWhoWait() throws Exception {
        start("");
        linksOfListener = 0;

        assertThat(join(5)).isEmpty();
        assertThat(refusals).containsOnly(Reason.MAX_PINNED);
        assertThat(dials).hasValue(1);
    }

    @Test
    void withLittleLockedMemoryOneLinkTakesAll() throws Exception {
        start("set max-pinned 6m");

        assertThat(join(6)).containsExactly(6);
    }

    @Test
    void withSharedLinksTrueOneLinkTakesAll() throws Exception {
        start("set shared-links true");

        assertThat(join(6)).containsExactly(6);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void ifEitherEndHasSharedLinksFalseEachLinkHasOneStream(boolean isConnectorsWish) throws Exception {
        start(isConnectorsWish ? "set shared-links false" : "");
        listenerShares = isConnectorsWish;

        assertThat(join(6)).containsExactly(1, 1, 1, 1, 1, 1);
    }

    /** A paused process makes no reviews, so its pause does not count against the peer. */
    @Test
    void aJoinsTimeOutIsCountedInReviews() throws Exception {
        start("");

        // It holds the reactor, so no other review comes in between.
        int reviews = Await.on(REACTOR, () -> {
            JoinSender sender = new JoinSender(route);
            opened.add(FakeQueuePair.withDescriptor());
            links.open.reserve(false);
            sender.start(opened.get(0), true);
            sender.send(newJoin());
            int count = 0;
            for (; refusals.isEmpty() && count < 1000; count++) {
                sender.review();
            }
            return count;
        });

        assertThat(reviews * LinkDriver.REVIEW_NANOS).isEqualTo(Transport.TIMEOUT_NANOS);
        assertThat(refusals).containsExactly(Reason.NO_ANSWER);
    }
}
