package io.rdmasock.core.setup;

import static java.util.Objects.requireNonNull;

import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.InternalErrors;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.link.Link;
import io.rdmasock.core.link.SetupErrors;
import io.rdmasock.core.link.Transport;
import io.rdmasock.core.link.shared.SharedLink;
import io.rdmasock.core.protocol.Multiplexer;
import io.rdmasock.core.protocol.Sublink;
import io.rdmasock.core.wire.Answer;
import io.rdmasock.core.wire.RecordLayout;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The connector's end of one shared link: it sends joins, and acts on their answers. Owned by the reactor. */
final class JoinSender implements SharedLink.Owner {
    private static final class Sent {
        final Join join;
        int reviews;

        @Nullable
        Sublink sublink;

        Sent(Join join) {
            this.join = join;
        }
    }

    private final JoinDialer dialer;
    private final SetupErrors errors = new SetupErrors();

    /** Oldest first. It never has to grow. */
    private final List<Sent> unanswered = new ArrayList<>(RecordLayout.MAX_UNANSWERED_JOINS);

    private @Nullable SharedLink shared;

    /** Set once new connections go to another server than this link does. Its sublinks go on. */
    private boolean isRetired;

    JoinSender(JoinDialer dialer) {
        this.dialer = dialer;
    }

    /** Returns false if an error has closed the link. */
    boolean start(Link link) {
        shared = dialer.links.sharedLinks.open(link, true, this);
        return shared != null;
    }

    private Multiplexer multiplexer() {
        return requireNonNull(shared).multiplexer;
    }

    boolean hasRoom() {
        return !isRetired && multiplexer().sublinks() < RecordLayout.MAX_SUBLINKS;
    }

    /** If false, the dialer hears when to ask again: at an answer, or when the link has ended. */
    boolean mayJoin() {
        return multiplexer().mayJoin();
    }

    /** Throws nothing. */
    void send(Join join) {
        try {
            requireNonNull(shared).link.checkJoin(join.offer.addresses());
            Sent sent = new Sent(join);
            sent.sublink = multiplexer().join(join.offer.encode());
            unanswered.add(sent);
            shared.beginSleep();
        } catch (Throwable error) {
            refused(join, errors.refusalFor(error).why());
        }
    }

    /** A successor that runs as another user shows in this end's own check of the owner. */
    private void refused(Join join, FallbackCause why) {
        boolean isForOtherServer = why.reason() == Reason.NO_AGENT || why.reason() == Reason.WRONG_OWNER;
        isRetired |= isForOtherServer;
        if (!isForOtherServer || !repeat(join)) {
            join.outcome.failed(why);
        }
    }

    @Override
    public void onHandshake(Multiplexer.Handshake handshake) {
        int index = 0;
        while (requireNonNull(unanswered.get(index).sublink).number() != handshake.number()) {
            index++;
        }
        Sent sent = unanswered.remove(index);
        requireNonNull(shared).endSleep();
        dialer.advanceSoon();
        Answer answer;
        try {
            answer = Answer.decode(handshake.bytes());
        } catch (Throwable error) {
            // If the listener did accept, its next record for the sublink ends the shared link.
            multiplexer().settle(handshake, false);
            refused(sent.join, errors.refusalFor(error).why());
            return;
        }
        multiplexer().settle(handshake, true);
        sent.join.outcome.linked(requireNonNull(sent.sublink), answer);
    }

    @Override
    public void review() {
        // Reviews are counted and not time, so that a pause of this process does not end the link of all its streams.
        if (!unanswered.isEmpty() && ++unanswered.get(0).reviews * SharedLink.REVIEW_NANOS >= Transport.TIMEOUT_NANOS) {
            multiplexer().fail(FallbackCause.of(Reason.STALLED));
        }
    }

    /** A link can end just as a join is sent, for example when the server restarts. So each join gets a second try. */
    @Override
    public void ended(FallbackCause why) {
        dialer.links.sharedLinks.ended(requireNonNull(shared));
        dialer.ended(this);
        while (!unanswered.isEmpty()) {
            Sent sent = unanswered.remove(0);
            requireNonNull(sent.sublink).close();
            if (!repeat(sent.join)) {
                sent.join.outcome.failed(why);
            }
        }
    }

    private boolean repeat(Join join) {
        if (join.isRepeated) {
            return false;
        }
        join.isRepeated = true;
        try {
            dialer.add(join);
            return true;
        } catch (Throwable error) {
            InternalErrors.record(error);
            return false;
        }
    }
}
