package io.rdmasock.testapps.apps.faults;

import org.jspecify.annotations.Nullable;

/** Fills the heap until not even the smallest object fits. */
final class Ballast {
    private static volatile @Nullable Object held;

    private record Node(@Nullable Object next) {}

    private Ballast() {}

    static void fill() {
        held = new Node(held);
        for (int length = 1 << 16; length > 1; length /= 32) {
            try {
                while (true) {
                    @Nullable Object[] next = new Object[length];
                    next[0] = held;
                    held = next;
                }
            } catch (OutOfMemoryError full) {
                // Smaller objects fill what is left.
            }
        }
        topUp();
    }

    /** Takes whatever has become free since the heap was filled. Does nothing unless it was. */
    static void topUp() {
        try {
            while (held != null) {
                held = new Node(held);
            }
        } catch (OutOfMemoryError full) {
            // The heap is full again.
        }
    }

    static void release() {
        held = null;
    }
}
