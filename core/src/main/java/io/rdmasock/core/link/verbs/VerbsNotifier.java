package io.rdmasock.core.link.verbs;

import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.link.Notifier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Takes wake-ups from a completion channel. A link fails through a work request, which the polling thread sees, or
 * through an event of its id or device, which the reactor sees.
 */
final class VerbsNotifier implements Notifier, RdmaDevice.QueueOwner, Consumer<CmEvent> {
    private static final FallbackCause FAILED = FallbackCause.of(Reason.LINK_FAILED);

    private final QueuePairResources queues;

    /** Guarded by the link's monitor. */
    private final WorkRequests requests;

    /** Written by the reactor. */
    private volatile @Nullable FallbackCause eventFailure;

    private volatile @Nullable Runnable onFailure;

    VerbsNotifier(QueuePairResources queues, WorkRequests requests) {
        this.queues = queues;
        this.requests = requests;
    }

    @Override
    public int fd() {
        return queues.channelFd;
    }

    @Override
    public void arm() {
        requests.requestNotification();
    }

    @Override
    public void clear() {
        requests.takeNotification();
    }

    @Override
    public @Nullable FallbackCause failure() {
        FallbackCause failure = requests.failure();
        return failure == null ? eventFailure : failure;
    }

    @Override
    public void onFailure(Runnable action) {
        onFailure = action;
    }

    /** Any event on the id of an established link means that the link has ended. */
    @Override
    public void accept(CmEvent event) {
        FallbackCause why;
        try {
            why = new FallbackCause(Reason.LINK_FAILED, event.describe());
        } catch (OutOfMemoryError noRoomForDetail) {
            why = FAILED;
        }
        fail(why);
    }

    @Override
    public boolean owns(long queue) {
        return queue == queues.qp || queue == queues.cq;
    }

    @Override
    public int port() {
        return queues.port;
    }

    @Override
    public void fail(FallbackCause why) {
        if (eventFailure == null) {
            eventFailure = why;
        }
        Runnable action = onFailure;
        if (action != null) {
            action.run();
        }
    }
}
