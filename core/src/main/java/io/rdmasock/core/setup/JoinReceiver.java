package io.rdmasock.core.setup;

import static java.util.Objects.requireNonNull;

import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.LinkKind;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.config.RdmaOptions;
import io.rdmasock.core.link.Link;
import io.rdmasock.core.link.LinkCallback;
import io.rdmasock.core.link.LinkRequest;
import io.rdmasock.core.link.SetupErrors;
import io.rdmasock.core.link.shared.SharedLink;
import io.rdmasock.core.protocol.Multiplexer;
import io.rdmasock.core.wire.AddressPair;
import io.rdmasock.core.wire.Answer;
import io.rdmasock.core.wire.LinkRefusedException;
import io.rdmasock.core.wire.Offer;
import org.jspecify.annotations.Nullable;

/** The listener's end of one shared link: it has each join answered as an offer is. Owned by the reactor. */
final class JoinReceiver implements SharedLink.Owner {
    private final LinkManager links;
    private final LinkAcceptor acceptor;
    private final LinkListener listener;
    private final SetupErrors errors = new SetupErrors();

    /** Those of the offer that opened the link. The link's path was checked for them. */
    private final AddressPair first;

    private final RdmaOptions firstOptions;

    private @Nullable SharedLink shared;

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

    void start(Link link) {
        shared = links.sharedLinks.open(link, false, this);
    }

    private Multiplexer multiplexer() {
        return requireNonNull(shared).multiplexer;
    }

    @Override
    public void onHandshake(Multiplexer.Handshake join) {
        Link link = requireNonNull(shared).link;
        Request request;
        try {
            Offer offer = Offer.decode(join.bytes());
            AddressPair addresses = offer.addresses();
            if (!addresses.server().equals(first.server())
                    || !addresses.client().getAddress().equals(first.client().getAddress())) {
                throw new LinkRefusedException(FallbackCause.of(Reason.WRONG_OWNER));
            }
            link.checkJoin(addresses);
            request = new Request(join, offer);
        } catch (Throwable error) {
            multiplexer()
                    .refuse(join, Answer.refuse(errors.refusalFor(error).why().reason()));
            return;
        }
        acceptor.answer(listener, link.kind(), request);
    }

    @Override
    public void review() {
        if (listener.isClosed()) {
            multiplexer().fail(FallbackCause.of(Reason.CLOSED));
        }
    }

    @Override
    public void ended(FallbackCause why) {
        links.sharedLinks.ended(requireNonNull(shared));
    }

    private final class Request implements LinkRequest {
        private final Multiplexer.Handshake join;
        private final Offer offer;
        private boolean isAnswered;

        Request(Multiplexer.Handshake join, Offer offer) {
            this.join = join;
            this.offer = offer;
        }

        @Override
        public Offer offer() {
            return offer;
        }

        @Override
        public boolean isJoin() {
            return true;
        }

        @Override
        public void accept(Answer answer, RdmaOptions options, LinkCallback callback) {
            if (requireNonNull(shared).link.kind() == LinkKind.RDMA && !options.equals(firstOptions)) {
                // The rules have been reloaded. The connector repeats its join on a link that they have checked.
                multiplexer().fail(FallbackCause.of(Reason.REFUSED_BY_RULE));
            }
            Link sublink = multiplexer().accept(join, answer.encode());
            isAnswered = true;
            callback.linked(sublink, answer);
        }

        @Override
        public void refuse(Reason reason) {
            if (!isAnswered) {
                isAnswered = true;
                // This answer has the connector open a link to the successor.
                boolean isSuccessors = reason == Reason.UNKNOWN_CONNECTION && listener.isSuperseded();
                multiplexer().refuse(join, Answer.refuse(isSuccessors ? Reason.NO_AGENT : reason));
            }
        }
    }
}
