package io.rdmasock.core.link.verbs;

import static java.util.Objects.requireNonNull;

import io.rdmasock.bindings.libc.NativeException;
import io.rdmasock.core.common.Clock;
import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.InternalErrors;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.link.LinkCallback;
import io.rdmasock.core.loop.Timer;
import io.rdmasock.core.wire.Answer;
import io.rdmasock.core.wire.LinkRefusedException;
import io.rdmasock.core.wire.Window;
import org.jspecify.annotations.Nullable;

/**
 * One end's steps from an id to an established link. Whatever is thrown on the way, the handshake releases what it has
 * taken and has exactly one outcome. Owned by the reactor.
 */
abstract class CmHandshake {
    final CmId id;
    final Verbs verbs;
    final LinkCallback callback;
    CmStage stage;

    private final Timer timeout = new Timer(this::timeOut);
    private long deadline;

    private @Nullable VerbsLink link;
    private boolean isOver;

    /** Runs on a set-up thread. */
    interface WindowChoice {
        Window on(PortState port) throws NativeException, LinkRefusedException;
    }

    CmHandshake(CmId id, CmStage first, LinkCallback callback) {
        this.id = id;
        this.callback = callback;
        stage = first;
        verbs = id.verbs;
    }

    abstract void onEvent(CmEvent event) throws NativeException, LinkRefusedException;

    final void awaitEvents(long timeoutNanos) {
        id.onEvent(event -> {
            try {
                onEvent(event);
            } catch (Throwable error) {
                fail(error);
            }
        });
        timeOutAfter(timeoutNanos);
    }

    /** Returns what was left of the earlier time-out. */
    final long timeOutAfter(long nanos) {
        long now = Clock.now();
        long left = deadline - now;
        if (!isOver) {
            deadline = now + nanos;
            verbs.reactor().schedule(timeout, deadline);
        }
        return left;
    }

    /** Makes a call on a set-up thread, and then takes the next step on the reactor, unless the handshake is over. */
    final void inBackground(CmId.Call call, CmId.Call next) {
        id.inBackground(call, failure -> {
            try {
                if (failure != null) {
                    fail(failure);
                } else if (!isOver) {
                    next.make();
                }
            } catch (Throwable error) {
                fail(error);
            }
        });
    }

    private void timeOut() {
        try {
            fail(refusal("timed out"));
        } catch (Throwable error) {
            fail(error);
        }
    }

    final LinkRefusedException refusal(@Nullable String what) {
        return stage.refusal(what, id.isOnIwarp());
    }

    /** The link's window may be smaller than the chosen one. */
    final void openLink(WindowChoice choice, LinkPath path, CmId.Call next) {
        inBackground(() -> id.destroyWithId(QueuePairResources.open(id, choice.on(id.portState()))), () -> {
            link = VerbsLink.open(id, id.queues(), path);
            next.make();
        });
    }

    final VerbsLink link() {
        return requireNonNull(link);
    }

    final void succeed(Answer answer) {
        link().takeOverId();
        verbs.reactor().cancel(timeout);
        isOver = true;
        callback.linked(link(), answer);
    }

    final void fail(Throwable error) {
        FallbackCause why = verbs.errors().refusalFor(explained(error)).why();
        if (isOver) {
            return;
        }
        isOver = true;
        try {
            verbs.reactor().cancel(timeout);
            tellPeer(why.reason());
            if (link == null) {
                id.destroy();
            } else {
                link.abandon();
            }
        } catch (Throwable second) {
            InternalErrors.record(second);
        }
        failed(why);
    }

    /** Called once after a failure, while the id still exists. Throws nothing. */
    void tellPeer(Reason reason) {}

    /** Called once, and last. Throws nothing. */
    void failed(FallbackCause why) {
        callback.failed(why);
    }

    private Throwable explained(Throwable error) {
        try {
            return error instanceof NativeException failure ? stage.refusalFor(failure, id.isOnIwarp()) : error;
        } catch (Throwable second) {
            return second;
        }
    }
}
