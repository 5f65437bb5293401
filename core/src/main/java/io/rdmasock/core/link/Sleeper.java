package io.rdmasock.core.link;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** A thread's sleep until a connection is readable, or until it is writable. It is used for one sleep after another. */
public final class Sleeper {
    public final int event;

    /** What the link needs to remember of the sleep. Written before it begins. */
    public int token;

    private volatile boolean isWoken;

    // Guarded by this, which keeps the stream from being closed under a wake-up.
    private @Nullable Thread thread;
    private @Nullable LinkStream stream;

    /** @param event POLLIN or POLLOUT */
    public Sleeper(int event) {
        this.event = event;
    }

    /** To be called before the stream is armed. */
    public void reset() {
        isWoken = false;
    }

    /** The calling thread is about to sleep, on the stream if there is one. Needs the connection's lock. */
    public synchronized void begin(@Nullable LinkStream armed) {
        thread = Thread.currentThread();
        stream = armed;
        token = armed == null ? 0 : armed.sleepToken(event);
    }

    public boolean isWoken() {
        return isWoken;
    }

    /** For any thread. */
    public synchronized void wake() {
        isWoken = true;
        // A thread that has woken is about to find its connection ready.
        if (thread != null && !thread.equals(Thread.currentThread())) {
            if (stream == null) {
                unpark();
            } else {
                stream.link.waits.wake(this, stream);
            }
        }
        end();
    }

    public synchronized void end() {
        thread = null;
        stream = null;
    }

    public synchronized void unpark() {
        LockSupport.unpark(thread);
    }

    /** Parks through an interrupt, as a Socket's read does. A channel is closed by one, and that ends the sleep. */
    public void park(long timeoutMillis) {
        boolean wasInterrupted = Thread.interrupted();
        if (!isWoken) {
            LockSupport.parkNanos(timeoutMillis < 0 ? Long.MAX_VALUE : TimeUnit.MILLISECONDS.toNanos(timeoutMillis));
        }
        if (wasInterrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
