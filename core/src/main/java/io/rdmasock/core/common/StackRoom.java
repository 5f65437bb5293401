package io.rdmasock.core.common;

import org.jspecify.annotations.Nullable;

/**
 * Lets a call overflow its thread's stack before it has changed anything, and not half-way through a step that would
 * leave a connection to be reset.
 *
 * <p>The build gives {@link #require} a frame of {@link #BYTES} (see {@code InliningBarriers}). Compiled code has no
 * such frame, but HotSpot checks on entry that the interpreter's would fit, with one store for each page.
 */
public final class StackRoom {
    /** More than the deepest step takes in the interpreter, whose frames are the largest. */
    public static final int BYTES = 12 << 10;

    public interface Call<T, E extends Exception> {
        void make(T target) throws E;
    }

    private StackRoom() {}

    /** Throws StackOverflowError unless {@link #BYTES} of the stack are left. */
    @NotInlined
    public static void require() {
        safepoint();
    }

    /** A compiled method checks the stack only if it could be deoptimised, as it can during a call. */
    @NotInlined
    private static void safepoint() {}

    /**
     * For a call that nobody would repeat if it threw, such as a close. If the stack has no room, a new thread makes the
     * call while this one waits. Only then does it allocate.
     */
    public static <T, E extends Exception> void run(Call<T, E> call, T target) throws E {
        try {
            require();
        } catch (StackOverflowError noRoom) {
            new Deputy<>(call, target).runAndWait();
            return;
        }
        call.make(target);
    }

    /** Uses no more of the JDK than a thread, since an overflow in an initialiser would break that class for good. */
    private static final class Deputy<T, E extends Exception> extends Thread {
        private final Call<T, E> call;
        private final T target;

        /** Read once the thread has ended. */
        private @Nullable Throwable thrown;

        Deputy(Call<T, E> call, T target) {
            super(null, null, "rdma-sock-stack", 0, false);
            this.call = call;
            this.target = target;
        }

        @Override
        public void run() {
            try {
                call.make(target);
            } catch (Throwable e) {
                thrown = e;
            }
        }

        @SuppressWarnings("unchecked")
        void runAndWait() throws E {
            start();
            boolean interrupted = false;
            while (isAlive()) {
                try {
                    join();
                } catch (InterruptedException e) {
                    interrupted = true;
                }
            }
            if (interrupted) {
                currentThread().interrupt();
            }
            if (thrown instanceof Error error) {
                throw error;
            }
            if (thrown != null) {
                throw (E) thrown;
            }
        }
    }
}
