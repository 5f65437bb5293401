package io.rdmasock.core.link.shm;

import io.rdmasock.bindings.libc.UnixConnection;
import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.link.Notifier;
import org.jspecify.annotations.Nullable;

/**
 * Takes wake-ups from the Unix socket on which the link was set up. When that socket reaches its end, the peer has
 * closed the link or died. Guarded by the connection's lock.
 */
final class ShmNotifier implements Notifier {
    private static final FallbackCause PEER_GONE = FallbackCause.of(Reason.LINK_FAILED);

    private final UnixConnection socket;
    private final WakeupFlags wakeupFlags;
    private @Nullable FallbackCause failure;

    ShmNotifier(UnixConnection socket, WakeupFlags wakeupFlags) {
        this.socket = socket;
        this.wakeupFlags = wakeupFlags;
    }

    @Override
    public int fd() {
        return socket.fd();
    }

    @Override
    public void arm() {
        wakeupFlags.arm();
    }

    @Override
    public void clear() {
        if (!socket.drainSignals()) {
            failure = PEER_GONE;
        }
    }

    @Override
    public @Nullable FallbackCause failure() {
        return failure;
    }

    @Override
    public void onFailure(Runnable action) {
        // The descriptor shows every failure of a shared-memory link.
    }
}
