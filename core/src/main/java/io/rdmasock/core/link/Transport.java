package io.rdmasock.core.link;

import io.rdmasock.core.config.RdmaOptions;
import io.rdmasock.core.wire.LinkRefusedException;
import io.rdmasock.core.wire.Offer;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Opens links of one kind. All its methods and callbacks run on the reactor. */
public interface Transport {
    /** How long either side waits for the other's next step of a set-up. */
    long TIMEOUT_NANOS = TimeUnit.SECONDS.toNanos(15);

    /** The longest pause between attempts to listen at an address that another server has. A required connect waits longer. */
    long ADDRESS_RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    /** Makes an offer. Either this throws a refusal, or {@code callback} is called exactly once. */
    void dial(Offer offer, RdmaOptions options, TcpPath tcp, LinkCallback callback) throws LinkRefusedException;

    /** Takes offers for a TCP listener's address and port, until the returned action is run.
     *
     * @param options those of each rule that may decide about the listener's connections
     */
    Runnable listen(InetSocketAddress listener, List<RdmaOptions> options, OfferTaker taker)
            throws LinkRefusedException;
}
