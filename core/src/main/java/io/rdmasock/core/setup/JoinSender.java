package io.rdmasock.core.setup;

import static java.util.Objects.requireNonNull;

import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.InternalErrors;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.link.Channel;
import io.rdmasock.core.link.Link;
import io.rdmasock.core.link.LinkStream;
import io.rdmasock.core.link.Transport;
import io.rdmasock.core.link.driver.LinkDriver;
import io.rdmasock.core.loop.Timer;
import io.rdmasock.core.protocol.LinkProtocol;
import io.rdmasock.core.wire.AddressPair;
import io.rdmasock.core.wire.ControlFrame;
import io.rdmasock.core.wire.FrameType;
import io.rdmasock.core.wire.LinkRefusedException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The connector's end of one link: it sends joins, and acts on their answers. Owned by the reactor. */
final class JoinSender implements LinkDriver.Owner {
    /** A crowd takes turns, so that the listener's reactor answers each join in good time. */
    static final int MAX_UNANSWERED = 64;

    private final Route route;
    private final ControlFrame answer = new ControlFrame();

    /** Oldest first. It never has to grow. */
    private final List<Sent> unanswered = new ArrayList<>(MAX_UNANSWERED + 1);

    private @Nullable LinkDriver driver;

    private final class Sent implements Runnable {
        final Join join;
        final Timer timer = new Timer(this);
        int reviews;

        @Nullable
        LinkStream stream;

        Sent(Join join) {
            this.join = join;
        }

        @Override
        public void run() {
            if (unanswered.contains(this)) {
                takeAnswer(this, requireNonNull(stream));
            }
        }
    }

    JoinSender(Route route) {
        this.route = route;
    }

    /** Returns false if an error has closed the channel. */
    boolean start(Channel channel, boolean isShared) {
        driver = route.links.open.start(channel, true, isShared, this);
        return driver != null;
    }

    private LinkDriver driver() {
        return requireNonNull(driver);
    }

    int streams() {
        return driver().link().openStreams();
    }

    /** Its streams go on, but it takes no more. */
    boolean isRetired() {
        return driver().isRetired();
    }

    boolean hasRoom() {
        return !isRetired() && driver().link().hasRoom();
    }

    /** If false, the route hears when to ask again: at an answer, or when the link has ended. */
    boolean mayJoin() {
        return unanswered.size() < MAX_UNANSWERED;
    }

    /** Throws nothing. */
    void send(Join join) {
        Link link = driver().link();
        LinkStream stream = null;
        try {
            AddressPair addresses = join.offer.addresses();
            link.channel.checkJoin(addresses);
            Sent sent = new Sent(join);
            stream = link.open();
            if (stream == null) {
                throw new LinkRefusedException(FallbackCause.of(Reason.LINK_FAILED));
            }
            sent.stream = stream;
            stream.onNews(() -> route.links.reactor.schedule(sent.timer, 0));
            stream.sendControl(FrameType.JOIN, addresses.client().getPort(), join.offer.required() ? 1 : 0, 0);
            unanswered.add(sent);
        } catch (Throwable error) {
            if (stream != null) {
                stream.close();
            }
            refused(join, route.links.errors.refusalFor(error).why());
        }
        if (!link.terms.isShared()) {
            driver().retire(FallbackCause.of(Reason.CLOSED));
        }
    }

    private void takeAnswer(Sent sent, LinkStream stream) {
        boolean hasAnswer = stream.takeControl(answer);
        FallbackCause failure = stream.failure();
        if (!hasAnswer && failure == null) {
            return;
        }
        unanswered.remove(sent);
        route.advanceSoon();
        if (hasAnswer && answer.type() == FrameType.JOINED) {
            sent.join.outcome.joined(stream, answer.first() == 1);
            return;
        }
        stream.close();
        if (hasAnswer) {
            refused(sent.join, LinkProtocol.saidByPeer(answer.first()));
        } else {
            // A link can end just as a join is sent, for example when the server restarts.
            driver().link().channel.ending(requireNonNull(failure).reason());
            repeatOrFail(sent.join, failure);
        }
    }

    /** A successor that runs as another user shows in this end's own check of the owner. */
    private void refused(Join join, FallbackCause why) {
        if (why.reason() == Reason.NO_AGENT || why.reason() == Reason.WRONG_OWNER) {
            driver().retire(why);
        }
        if (isRetired() && driver().link().terms.isShared()) {
            repeatOrFail(join, why);
        } else {
            route.links.fail(join, why);
        }
    }

    /** Each join gets a second try, on another link. */
    private void repeatOrFail(Join join, FallbackCause why) {
        try {
            if (!join.isRepeated) {
                join.isRepeated = true;
                route.repeat(join);
                return;
            }
        } catch (Throwable error) {
            InternalErrors.record(error);
        }
        route.links.fail(join, why);
    }

    /** Reviews are counted and not time, so that a pause of this process gives no join up. */
    @Override
    public void review() {
        if (!unanswered.isEmpty() && ++unanswered.get(0).reviews * LinkDriver.REVIEW_NANOS >= Transport.TIMEOUT_NANOS) {
            FallbackCause why = FallbackCause.of(Reason.NO_ANSWER);
            driver().retire(why);
            route.advanceSoon();
            while (!unanswered.isEmpty()) {
                Sent sent = unanswered.remove(0);
                requireNonNull(sent.stream).close();
                route.links.fail(sent.join, why);
            }
        }
    }

    @Override
    public void ended(FallbackCause why) {
        route.ended(this);
    }
}
