package io.rdmasock.core.link;

import io.rdmasock.core.config.Device;
import io.rdmasock.core.handshake.Answer;
import io.rdmasock.core.handshake.Offer;
import io.rdmasock.core.handshake.Refusal;
import io.rdmasock.core.stats.Cause;
import io.rdmasock.core.stats.Reason;
import java.net.InetSocketAddress;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Opens links of one kind. All its methods and callbacks run on the agent's thread. */
public interface Transport {
    /** How long either side waits for the other's next step of a set-up. */
    long PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(15);

    /** Makes an offer. {@code outcome} hears exactly once, unless this throws. */
    void dial(Offer offer, @Nullable Device device, Outcome outcome) throws Refusal;

    /** Takes offers for a TCP listener's address and port, until the result is run. */
    Runnable listen(InetSocketAddress listener, Consumer<Call> calls) throws Refusal;

    /** How a set-up ended. */
    interface Outcome {
        void linked(Link link, Answer answer);

        void failed(Cause why);
    }

    /** An offer whose sender may be the connection's other end. It has to be accepted or refused at once. */
    interface Call {
        Offer offer();

        /** {@code outcome} hears exactly once, unless this throws; the call then has still to be refused. */
        void accept(Answer answer, @Nullable Device device, Outcome outcome) throws Refusal;

        void refuse(Reason reason);
    }
}
