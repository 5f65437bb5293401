package io.rdmasock.core.link.shm;

import io.rdmasock.bindings.LibC;
import io.rdmasock.bindings.NativeException;
import io.rdmasock.bindings.TcpOwners;
import io.rdmasock.bindings.UnixConnection;
import io.rdmasock.core.config.Device;
import io.rdmasock.core.handshake.Answer;
import io.rdmasock.core.handshake.Ends;
import io.rdmasock.core.handshake.Offer;
import io.rdmasock.core.handshake.Refusal;
import io.rdmasock.core.link.Quota;
import io.rdmasock.core.link.Transport;
import io.rdmasock.core.stats.Cause;
import io.rdmasock.core.stats.Reason;
import java.io.IOException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The listener's side of one meeting: it checks the offer's sender, and answers. For the agent's thread. */
record ShmCaller(UnixConnection connection, Quota bulkQuota, Consumer<Transport.Call> calls) implements Meeting.Step {
    @Override
    public void received(UnixConnection.Message message) throws IOException, Refusal {
        Offer offer = Offer.decode(message.bytes());
        Ends ends = offer.ends();
        ShmTransport.checkOwner(connection.peerUid(), TcpOwners.ofConnection(ends.client(), ends.server()));
        calls.accept(new Call(this, offer));
    }

    @Override
    public void failed(Cause why) {
        try {
            connection.send(Answer.refuse(why.reason()), UnixConnection.NO_FD);
        } catch (NativeException gone) {
            // A caller that has hung up needs no answer.
        }
    }

    private ShmLink share(Answer answer) throws NativeException, Refusal {
        int file = Segment.createFile();
        Segment segment = null;
        try {
            segment = Segment.map(file);
            connection.send(answer.encode(), file);
            return new ShmLink(segment, false, connection, bulkQuota);
        } catch (NativeException e) {
            if (segment != null) {
                segment.close();
            }
            throw e;
        } finally {
            LibC.C.close(file);
        }
    }

    private record Call(ShmCaller caller, Offer offer) implements Transport.Call {
        @Override
        public void accept(Answer answer, @Nullable Device device, Transport.Outcome outcome) throws Refusal {
            try {
                outcome.linked(caller.share(answer), answer);
            } catch (NativeException e) {
                throw new Refusal(Cause.of(Reason.SETUP_FAILED, e));
            }
        }

        @Override
        public void refuse(Reason reason) {
            caller.failed(Cause.of(reason));
            caller.connection.close();
        }
    }
}
