package io.rdmasock.core.setup;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import io.rdmasock.core.common.QueueBudget;
import io.rdmasock.core.config.Config;
import io.rdmasock.core.config.ConfigException;
import io.rdmasock.core.config.Policy;
import io.rdmasock.core.link.LinkTerms;
import io.rdmasock.core.loop.Reactor;
import io.rdmasock.core.protocol.StreamConfig;
import io.rdmasock.core.stress.StressBarrier;
import io.rdmasock.core.stress.StressConnection;
import io.rdmasock.core.stress.StressEnvironment;
import io.rdmasock.core.stress.StressFields;
import io.rdmasock.core.stress.StressReactors;
import io.rdmasock.core.wait.WarmUpYield;
import io.rdmasock.core.wire.ControlFrame;
import io.rdmasock.core.wire.FrameType;
import io.rdmasock.core.wire.LinkRefusedException;
import io.rdmasock.core.wire.Offer;
import java.lang.reflect.Field;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.III_Result;

/**
 * The application's accept against the connection's join. The outcome is how often the link was attached, which sends
 * READY, and how often it was closed. The last number is 1 if the accept returned while the connector had no word of it.
 */
@JCStressTest
@Outcome(id = "1, 0, 0", expect = ACCEPTABLE, desc = "The link is attached once.")
@Outcome(id = "1, 0, 1", expect = FORBIDDEN, desc = "Any number of a required connection's requests can take TCP.")
@Outcome(expect = FORBIDDEN, desc = "The link is lost, or is handed over twice.")
@State
public class LinkAcceptorStress {
    private static final Config CONFIG = acceptEverything();
    private static final Field LIMITS = StressFields.of(Transports.class, "limits");

    private final StressBarrier barrier = new StressBarrier();
    private final LinkAcceptor acceptor;
    private final LinkListener listener;
    private final StressConnection end;
    private boolean wasReadyAtAccept;

    public LinkAcceptorStress() {
        Reactor reactor = StressReactors.newIdleReactor();
        LinkManager links = new LinkManager(
                reactor,
                CONFIG.settings(),
                new StressEnvironment(),
                new StreamConfig(LinkTerms.OWN_EAGER_LIMIT, 1, 1),
                new QueueBudget(0),
                new WarmUpYield(),
                null);
        // Finding the process's own limits reads files.
        StressFields.set(LIMITS, links.transports, LinkLimits.of(CONFIG.settings(), 1024, 0));
        acceptor = new LinkAcceptor(links, CONFIG.rules());
        listener = acceptor.listen(StressConnection.ADDRESSES.server());
        end = new StressConnection(
                reactor, acceptor.listenerFor(listener, StressConnection.ADDRESSES, Policy.PLAIN_TCP));
    }

    @Actor
    public void application() {
        barrier.arrive();
        end.connection.start();
        wasReadyAtAccept = end.link.hasSent(FrameType.READY);
    }

    @Actor
    public void reactor() {
        barrier.arrive();
        try {
            acceptor.join(listener, end.link, new Offer(StressConnection.ADDRESSES, false));
        } catch (LinkRefusedException refusal) {
            throw new IllegalStateException(refusal);
        }
    }

    @Arbiter
    public void check(III_Result result) {
        result.r1 = end.link.countSent(FrameType.READY);
        result.r2 = end.link.closes();
        ControlFrame joined = new ControlFrame();
        end.link.peer.takeControl(joined);
        result.r3 = wasReadyAtAccept || (joined.type() == FrameType.JOINED && joined.first() == 1) ? 0 : 1;
        end.recycle();
    }

    private static Config acceptEverything() {
        try {
            return Config.of("bind * *");
        } catch (ConfigException e) {
            throw new IllegalStateException(e);
        }
    }
}
