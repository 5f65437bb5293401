package io.rdmasock.core.link.shm;

import io.rdmasock.bindings.libc.LibC;
import io.rdmasock.bindings.libc.NativeException;
import io.rdmasock.bindings.libc.UnixConnection;
import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.InternalErrors;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.config.RdmaOptions;
import io.rdmasock.core.link.LinkCallback;
import io.rdmasock.core.link.LinkRequest;
import io.rdmasock.core.link.SetupErrors;
import io.rdmasock.core.loop.PendingHandshake;
import io.rdmasock.core.wire.Answer;
import io.rdmasock.core.wire.LinkRefusedException;
import io.rdmasock.core.wire.Offer;
import java.io.IOException;
import java.util.function.Consumer;

/** The listener's side of one handshake: it checks who sent the offer, and answers it. Owned by the reactor. */
final class ShmAcceptHandler implements PendingHandshake.Step {
    private final UnixConnection socket;
    private final PeerCheck check;
    private final SetupErrors errors;
    private final Consumer<LinkRequest> requests;

    /** Once this is set, the socket belongs to a link or is closed. */
    private boolean isAnswered;

    ShmAcceptHandler(UnixConnection socket, PeerCheck check, SetupErrors errors, Consumer<LinkRequest> requests) {
        this.socket = socket;
        this.check = check;
        this.errors = errors;
        this.requests = requests;
    }

    @Override
    public void received(UnixConnection.Message message) throws LinkRefusedException {
        try {
            Offer offer = Offer.decode(message.bytes());
            check.make(socket, offer.addresses());
            requests.accept(new Request(offer));
        } catch (Throwable error) {
            LinkRefusedException refusal = errors.refusalFor(error);
            // After an exception from here, PendingHandshake closes the socket.
            if (!isAnswered) {
                throw refusal;
            }
        }
    }

    @Override
    public void failed(FallbackCause why) {
        try {
            socket.send(Answer.refuse(why.reason()), UnixConnection.NO_FD);
        } catch (NativeException gone) {
            // A connector that has closed its socket needs no answer.
        } catch (Throwable error) {
            // The connector sees the socket close instead.
            InternalErrors.record(error);
        }
    }

    private ShmChannel openAndSend(Answer answer) throws IOException, LinkRefusedException {
        int file = Segment.createFile();
        ShmChannel link = null;
        try {
            link = ShmChannel.open(file, check, socket);
            socket.send(answer.encode(), file);
            return link;
        } catch (Throwable error) {
            if (link != null) {
                // The socket stays open for the refusal.
                link.segment.close();
            }
            throw error;
        } finally {
            LibC.C.close(file);
        }
    }

    private final class Request implements LinkRequest {
        private final Offer offer;

        Request(Offer offer) {
            this.offer = offer;
        }

        @Override
        public Offer offer() {
            return offer;
        }

        @Override
        public void accept(Answer answer, RdmaOptions options, LinkCallback callback) throws LinkRefusedException {
            ShmChannel link;
            try {
                link = openAndSend(answer);
            } catch (Throwable error) {
                throw errors.refusalFor(error);
            }
            isAnswered = true;
            callback.linked(link, answer);
        }

        @Override
        public void refuse(Reason reason) {
            if (!isAnswered) {
                isAnswered = true;
                failed(FallbackCause.of(reason));
                socket.close();
            }
        }
    }
}
