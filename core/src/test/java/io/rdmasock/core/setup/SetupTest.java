package io.rdmasock.core.setup;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.Quota;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.config.Config;
import io.rdmasock.core.config.ConfigException;
import io.rdmasock.core.config.Rules;
import io.rdmasock.core.connection.Connection;
import io.rdmasock.core.connection.LinkControl;
import io.rdmasock.core.connection.PlainSocket;
import io.rdmasock.core.engine.Await;
import io.rdmasock.core.engine.Engine;
import io.rdmasock.core.engine.EngineFixture;
import io.rdmasock.core.engine.TestEnd;
import io.rdmasock.core.link.pipe.FakeLink;
import io.rdmasock.core.link.pipe.ScriptedStream;
import io.rdmasock.core.metrics.ConnectionSnapshot;
import io.rdmasock.core.stress.StressConnection;
import io.rdmasock.core.stress.StressReactors;
import java.io.IOException;
import java.lang.reflect.Field;
import java.lang.reflect.Proxy;
import java.nio.channels.SocketChannel;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Offers that meet a full limit, another connection's refusal, or new rules. */
class SetupTest {
    private static final int MAX_CALLS = 100;
    private static final int BACKLOG_BYTES = 32 << 10;
    private static final String SHARING = "set shared-links true\nconnect * * mode=require\nbind * *";

    private final Rules noLinks = Config.of("bind * *").rules();

    SetupTest() throws ConfigException {}

    static LinkManager linksOf(Engine engine) throws ReflectiveOperationException {
        Field links = Engine.class.getDeclaredField("links");
        links.setAccessible(true);
        return (LinkManager) links.get(engine);
    }

    private static ConnectionSnapshot afterConnect(TestEnd client) throws IOException {
        Await.until("the connect has ended", () -> !client.connection.linkControl.isConnectPending());
        assertThat(client.connection.operations.mayFinishConnect()).isTrue();
        return client.connection.linkControl.snapshot();
    }

    /** Runs the action once, in the target's first call of this method. */
    private static <T> T interrupted(Class<T> type, T target, String method, Runnable action) {
        AtomicBoolean isFirst = new AtomicBoolean(true);
        return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, (self, called, with) -> {
            if (called.getName().equals(method) && isFirst.getAndSet(false)) {
                action.run();
            }
            return called.invoke(target, with);
        }));
    }

    private static LinkLimits limitsOf(Engine engine) throws Exception {
        LinkManager links = linksOf(engine);
        return Await.on(engine.reactor(), links.transports::limits);
    }

    private static void assertGetsLink(EngineFixture.Pair pair) throws IOException {
        afterConnect(pair.client());
        Await.until("a link carries the bytes", () -> {
            pair.exchange();
            return pair.client().connection.linkControl.snapshot().onLinks().sent() > 0;
        });
    }

    @Test
    void whatOneApplicationDidToItsConnectionBarsNoOther() throws Exception {
        try (EngineFixture fixture = new EngineFixture(SHARING)) {
            limitsOf(fixture.engine);
            Semaphore goesOn = new Semaphore(0);
            fixture.engine.reactor().execute(goesOn::acquireUninterruptibly);
            Await.until("the reactor is held", goesOn::hasQueuedThreads);
            EngineFixture.Pair first = fixture.connect();
            EngineFixture.Pair second = fixture.connect();
            first.server().connection.linkControl.stayOnTcp(Reason.SPLICE);
            goesOn.release();
            assertThat(afterConnect(first.client()).whyOnTcp().reason()).isEqualTo(Reason.SPLICE);
            assertGetsLink(second);
        }
    }

    /** One engine holds both ends. With one place left, the connector takes it and the listener has none. */
    @ParameterizedTest
    @ValueSource(ints = {0, 1})
    void withoutRoomForALinkARequiredConnectFailsAndKeepsNoShare(int placesLeft) throws Exception {
        try (EngineFixture fixture = new EngineFixture(SHARING)) {
            LinkLimits limits = limitsOf(fixture.engine);
            long taken = limits.links().limit() - placesLeft;
            limits.links().takeAnyway(taken);

            Connection client = fixture.connect().client().connection;

            Await.until("the connect has ended", () -> !client.linkControl.isConnectPending());
            assertThatThrownBy(client.operations::mayFinishConnect).hasMessageContaining(Reason.MAX_LINKS.text());
            assertThat(limits.links().used()).isEqualTo(taken);
            assertThat(limits.streams().used()).isZero();
        }
    }

    @Test
    void aConnectionThatBeginsDuringAReloadFollowsTheNewRules() throws Exception {
        try (EngineFixture fixture = new EngineFixture("connect * * mode=require\nbind * *")) {
            TestEnd client = new TestEnd(SocketChannel.open(fixture.address));
            PlainSocket socket =
                    interrupted(PlainSocket.class, client.socket, "fd", () -> fixture.engine.useRules(noLinks));
            client.connection = fixture.engine.connecting(socket, fixture.address, System.nanoTime());
            client.connection.start();
            assertThat(afterConnect(client).whyOnTcp().reason()).isEqualTo(Reason.REFUSED_BY_RULE);
            client.close();
        }
    }

    /** A connector whose connection's reactor does not run. */
    private static final class Offering {
        final LinkConnector connector;
        final Connection connection;

        Offering(EngineFixture fixture) throws ReflectiveOperationException {
            LinkManager links = linksOf(fixture.engine);
            connector = new LinkConnector(links, fixture.engine.rules().forConnect(fixture.address), fixture.address);
            connection = new StressConnection(StressReactors.newIdleReactor(), connector).connection;
            connection.start();
        }
    }

    @Test
    void aLinkThatIsHandedOverDuringAReloadIsGivenUp() throws Exception {
        try (EngineFixture fixture = new EngineFixture()) {
            limitsOf(fixture.engine);
            Offering end = new Offering(fixture);
            ScriptedStream link = FakeLink.small().join().peer;
            // As a reload does that has found no link yet, and stores the new rules a moment later.
            link.fake.beforeInfo = () -> end.connector.applyRules(noLinks, () -> null);

            end.connector.joined(link, true);

            assertThat(end.connection.linkControl.snapshot().moves()).isZero();
            assertThat(link.closes()).isEqualTo(1);
        }
    }

    @Test
    void oneRuleDecidesWhenToOffer() throws Exception {
        try (EngineFixture fixture = new EngineFixture()) {
            assertThat(callsUntilOffer(fixture, 64, 0))
                    .as("to a server without a link")
                    .isEqualTo(1);
            Await.on(fixture.engine.reactor(), () -> {
                Offering first = new Offering(fixture);
                first.connector.run();
                first.connection.linkControl.stayOnTcp(Reason.CLOSED);
                return 0;
            });
            assertThat(callsUntilOffer(fixture, 64, 0)).isEqualTo(32);
            assertThat(callsUntilOffer(fixture, 256 << 10, 0)).isEqualTo(4);
            assertThat(callsUntilOffer(fixture, 1 << 20, 0)).isEqualTo(1);
        }
    }

    @Test
    void streamsThatTheServerNeverClaimsAreOfferedLessAndLess() throws Exception {
        try (EngineFixture fixture = new EngineFixture()) {
            assertThat(callsUntilOffer(fixture, 1 << 20, 2)).isEqualTo(MAX_CALLS);
        }
    }

    @Test
    void aStreamThatLeftForFullQueuesReturnsOnlyOnceItsReaderKeepsUp() throws Exception {
        try (EngineFixture fixture = new EngineFixture("connect * * mode=require\nbind * *")) {
            EngineFixture.Pair pair = fixture.connect();
            assertGetsLink(pair);
            Quota streams = limitsOf(fixture.engine).streams();
            LinkControl control = pair.client().connection.linkControl;
            control.leaveLink(FallbackCause.of(Reason.MAX_QUEUED));
            Await.until("both ends have left", () -> streams.used() == 0);
            pair.server().writeFully(pair.server().buffer(BACKLOG_BYTES));

            // Enough calls for several offers, at a pace that would take minutes for the backlog.
            for (int i = 0; i < MAX_CALLS; i++) {
                Thread.sleep(5);
                pair.client().receive(1);
                assertThat(streams.used()).isZero();
            }
            assertThat(control.snapshot().whyOnTcp().reason()).isEqualTo(Reason.MAX_QUEUED);

            pair.client().receive(BACKLOG_BYTES - MAX_CALLS);
            Await.until("the stream has moved again", () -> {
                pair.exchange();
                return control.snapshot().moves() == 2;
            });
        }
    }

    /** It holds the reactor, and bars the connection afterwards, so that no offer is really made. */
    private static int callsUntilOffer(EngineFixture fixture, int bytes, int unclaimedStreams) throws Exception {
        linksOf(fixture.engine).prepareSoon();
        return Await.on(fixture.engine.reactor(), () -> {
            Offering end = new Offering(fixture);
            for (int i = 0; i < unclaimedStreams; i++) {
                end.connector.linkEnded(FakeLink.small().join(), FallbackCause.of(Reason.UNKNOWN_CONNECTION));
                // Either time is longer than the first pause.
                Thread.sleep(i == 0 ? 2000 : 100);
            }
            int calls = 0;
            for (; !end.connector.isOffering() && calls < MAX_CALLS; calls++) {
                end.connector.carried(bytes);
            }
            end.connection.linkControl.stayOnTcp(Reason.CLOSED);
            return calls;
        });
    }
}
