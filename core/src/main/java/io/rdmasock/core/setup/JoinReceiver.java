package io.rdmasock.core.setup;

import static java.util.Objects.requireNonNull;

import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.LinkKind;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.config.RdmaOptions;
import io.rdmasock.core.link.Channel;
import io.rdmasock.core.link.LinkStream;
import io.rdmasock.core.link.driver.LinkDriver;
import io.rdmasock.core.wire.AddressPair;
import io.rdmasock.core.wire.ControlFrame;
import io.rdmasock.core.wire.FrameType;
import io.rdmasock.core.wire.LinkRefusedException;
import io.rdmasock.core.wire.Offer;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/** The listener's end of one link: it checks each join, and has the acceptor answer it. Owned by the reactor. */
final class JoinReceiver implements LinkDriver.Owner {
    private final LinkManager links;
    private final LinkAcceptor acceptor;
    private final LinkListener listener;
    private final ControlFrame join = new ControlFrame();

    /** Those of the offer that opened the link. The link's path was checked for them. */
    private final AddressPair first;

    private final RdmaOptions firstOptions;

    private @Nullable LinkDriver driver;

    JoinReceiver(
            LinkManager links,
            LinkAcceptor acceptor,
            LinkListener listener,
            AddressPair first,
            RdmaOptions firstOptions) {
        this.firstOptions = firstOptions;
        this.links = links;
        this.acceptor = acceptor;
        this.listener = listener;
        this.first = first;
    }

    void start(Channel channel, boolean isShared) {
        driver = links.open.start(channel, false, isShared, this);
    }

    @Override
    public void accepted(LinkStream stream) {
        Offer offer = null;
        try {
            if (!stream.takeControl(join) || join.type() != FrameType.JOIN) {
                throw new LinkRefusedException(FallbackCause.of(Reason.PROTOCOL_ERROR));
            }
            InetSocketAddress client = new InetSocketAddress(first.client().getAddress(), (char) join.first());
            AddressPair addresses = new AddressPair(client, first.server());
            Channel channel = stream.link.channel;
            channel.checkJoin(addresses);
            offer = new Offer(addresses, join.second() == 1);
            RdmaOptions options = acceptor.policyFor(addresses, channel.kind()).rdma();
            if (channel.kind() == LinkKind.RDMA && !options.equals(firstOptions)) {
                // The rules have been reloaded. The connector repeats its join on a link that they have checked.
                links.reject(stream, Reason.NO_AGENT);
            } else {
                acceptor.join(listener, stream, offer);
            }
        } catch (Throwable error) {
            FallbackCause why = links.errors.refusalFor(error).why();
            // This answer has the connector open a link to the successor.
            boolean isSuccessors = why.reason() == Reason.UNKNOWN_CONNECTION && listener.isSuperseded();
            links.reject(stream, isSuccessors ? Reason.NO_AGENT : why.reason());
            if (offer != null) {
                acceptor.note(offer, why);
            }
        }
    }

    @Override
    public void review() {
        if (listener.isClosed()) {
            requireNonNull(driver).retire(FallbackCause.of(Reason.CLOSED));
        }
    }
}
