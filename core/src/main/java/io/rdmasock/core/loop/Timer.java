package io.rdmasock.core.loop;

import io.rdmasock.core.common.Clock;
import org.jspecify.annotations.Nullable;

/**
 * An action that the reactor runs at a set time. A timer can be scheduled again and again without allocating. If its
 * action throws, the reactor runs it again shortly, so the action has to be safe to repeat.
 */
public final class Timer {
    final Runnable action;
    final boolean isRetried;

    // Guarded by the reactor's timer lock.
    long requestedAt = Clock.NEVER;
    boolean isChanged;

    @Nullable
    Timer nextChanged;

    // Owned by the reactor's TimerHeap.
    long dueAt = Clock.NEVER;
    long sequence;

    @Nullable
    Timer child;

    @Nullable
    Timer sibling;

    /** The parent of a first child, and the earlier sibling of any other. */
    @Nullable
    Timer previous;

    public Timer(Runnable action) {
        this(action, true);
    }

    Timer(Runnable action, boolean isRetried) {
        this.action = action;
        this.isRetried = isRetried;
    }
}
