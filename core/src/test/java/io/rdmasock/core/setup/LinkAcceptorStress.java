package io.rdmasock.core.setup;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import io.rdmasock.core.common.LinkKind;
import io.rdmasock.core.common.QueueBudget;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.config.Config;
import io.rdmasock.core.config.ConfigException;
import io.rdmasock.core.config.Policy;
import io.rdmasock.core.config.RdmaOptions;
import io.rdmasock.core.link.LinkCallback;
import io.rdmasock.core.link.LinkRequest;
import io.rdmasock.core.loop.Reactor;
import io.rdmasock.core.protocol.StreamConfig;
import io.rdmasock.core.stress.StressBarrier;
import io.rdmasock.core.stress.StressConnection;
import io.rdmasock.core.stress.StressEnvironment;
import io.rdmasock.core.stress.StressReactors;
import io.rdmasock.core.wait.WarmUpYield;
import io.rdmasock.core.wire.Answer;
import io.rdmasock.core.wire.FrameType;
import io.rdmasock.core.wire.Offer;
import java.util.Set;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.II_Result;

/**
 * The application's accept against the opening of the connection's link. The outcome is how often the link was
 * attached, which sends READY, and how often it was closed.
 */
@JCStressTest
@Outcome(id = "1, 0", expect = ACCEPTABLE, desc = "The link is attached once.")
@Outcome(expect = FORBIDDEN, desc = "The link is lost, or is handed over twice.")
@State
public class LinkAcceptorStress {
    private static final Config CONFIG = acceptEverything();

    private final StressBarrier barrier = new StressBarrier();
    private final HeldRequest request = new HeldRequest();
    private final StressConnection end;

    public LinkAcceptorStress() {
        Reactor reactor = StressReactors.newIdleReactor();
        LinkAcceptor acceptor = new LinkAcceptor(
                new LinkManager(
                        reactor,
                        CONFIG.settings(),
                        new StressEnvironment(),
                        new StreamConfig(StreamConfig.ONE_FRAME, 1, 1),
                        new QueueBudget(0),
                        new WarmUpYield(Set.of()),
                        null),
                CONFIG.rules());
        LinkListener listener = acceptor.listen(StressConnection.ADDRESSES.server());
        end = new StressConnection(
                reactor, acceptor.listenerFor(listener, StressConnection.ADDRESSES, Policy.PLAIN_TCP));
        acceptor.answer(listener, LinkKind.SHM, request);
    }

    @Actor
    public void application() {
        barrier.arrive();
        end.connection.start();
    }

    @Actor
    public void reactor() {
        barrier.arrive();
        request.outcome.linked(end.link, request.answer);
    }

    @Arbiter
    public void check(II_Result result) {
        result.r1 = end.link.countSent(FrameType.READY);
        result.r2 = end.link.closes();
    }

    private static Config acceptEverything() {
        try {
            return Config.of("bind * *");
        } catch (ConfigException e) {
            throw new IllegalStateException(e);
        }
    }

    /** An offer that has been accepted, and whose link is not open yet. */
    private static final class HeldRequest implements LinkRequest {
        private Answer answer;
        private LinkCallback outcome;

        @Override
        public Offer offer() {
            return new Offer(StressConnection.ADDRESSES, false);
        }

        @Override
        public void accept(Answer accepted, RdmaOptions options, LinkCallback callback) {
            answer = accepted;
            outcome = callback;
        }

        @Override
        public void refuse(Reason reason) {
            throw new IllegalStateException("the offer was refused: " + reason);
        }
    }
}
