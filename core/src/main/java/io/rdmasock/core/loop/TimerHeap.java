package io.rdmasock.core.loop;

import io.rdmasock.core.common.Clock;
import org.jspecify.annotations.Nullable;

/**
 * Orders timers by due time, and by arrival among equals. It is a pairing heap that is linked through the timers
 * themselves, because the JDK's queues allocate. Owned by the reactor.
 */
@SuppressWarnings("ReferenceEquality")
final class TimerHeap {
    private @Nullable Timer root;
    private long arrivals;

    @Nullable
    Timer first() {
        return root;
    }

    /**
     * Adds or moves the timer, or removes it if it is due {@link Clock#NEVER}. It calls nothing, so it can't throw
     * half-way.
     */
    void set(Timer timer, long dueAt) {
        Timer previous = timer.previous;
        if (timer == root) {
            root = null;
        } else if (previous != null) {
            if (previous.child == timer) {
                previous.child = timer.sibling;
            } else {
                previous.sibling = timer.sibling;
            }
            if (timer.sibling != null) {
                timer.sibling.previous = previous;
            }
        }

        // The trees that are left form a queue: the timer itself, the old root, and the timer's children.
        Timer first = timer.child;
        timer.child = null;
        timer.previous = null;
        timer.sibling = null;
        timer.dueAt = dueAt;
        timer.sequence = arrivals++;
        if (root != null) {
            root.sibling = first;
            first = root;
        }
        if (dueAt != Clock.NEVER) {
            timer.sibling = first;
            first = timer;
        }
        Timer last = first;
        while (last != null && last.sibling != null) {
            last = last.sibling;
        }

        // The first two trees become one, which goes to the end of the queue, until one tree is left.
        while (first != null && first.sibling != null && last != null) {
            Timer second = first.sibling;
            Timer rest = second.sibling;
            boolean firstWins =
                    first.dueAt != second.dueAt ? first.dueAt < second.dueAt : first.sequence < second.sequence;
            Timer parent = firstWins ? first : second;
            Timer child = firstWins ? second : first;
            child.previous = parent;
            child.sibling = parent.child;
            if (parent.child != null) {
                parent.child.previous = child;
            }
            parent.child = child;
            parent.sibling = null;
            if (rest != null) {
                last.sibling = parent;
            }
            last = parent;
            first = rest != null ? rest : parent;
        }
        root = first;
        if (first != null) {
            first.previous = null;
        }
    }
}
