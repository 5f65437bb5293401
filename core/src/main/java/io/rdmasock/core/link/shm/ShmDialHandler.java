package io.rdmasock.core.link.shm;

import io.rdmasock.bindings.libc.UnixConnection;
import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.InternalErrors;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.link.LinkCallback;
import io.rdmasock.core.link.SetupErrors;
import io.rdmasock.core.loop.PendingHandshake;
import io.rdmasock.core.wire.Answer;
import io.rdmasock.core.wire.LinkRefusedException;

/** The connector's side of one handshake: it makes a link from the listener's answer. Owned by the reactor. */
record ShmDialHandler(UnixConnection socket, PeerCheck check, SetupErrors errors, LinkCallback callback)
        implements PendingHandshake.Step {
    @Override
    public void received(UnixConnection.Message message) throws LinkRefusedException {
        Answer answer;
        ShmChannel link;
        try {
            answer = Answer.decode(message.bytes());
            if (message.passedFd() == UnixConnection.NO_FD) {
                throw new LinkRefusedException(Reason.SETUP_FAILED, "no shared memory arrived; check \"ulimit -n\"");
            }
            link = ShmChannel.open(message.passedFd(), check, socket);
        } catch (Throwable error) {
            throw errors.refusalFor(error);
        }
        try {
            callback.linked(link, answer);
        } catch (Throwable error) {
            // If this escaped, PendingHandshake would close the link's socket and report a second outcome.
            InternalErrors.record(error);
        }
    }

    @Override
    public void failed(FallbackCause why) {
        callback.failed(why);
    }
}
