package io.rdmasock.core.common;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Whether the agent has given links up for the life of this process, because it can't have its native code, a thread or
 * a file. A host that denies one of those may log each attempt, so none is repeated. Safe for any thread.
 */
public final class GiveUp {
    /** An error's causes can form a cycle. */
    private static final int MAX_CAUSES = 16;

    private static final AtomicReference<@Nullable FallbackCause> CAUSE = new AtomicReference<>();

    private static volatile @Nullable Consumer<String> publisher;
    private static final Queue<Runnable> ACTIONS = new ConcurrentLinkedQueue<>();

    private GiveUp() {}

    /** Sets what shows the log's line to the commands, which may be unable to reach the agent. */
    public static void publishWith(Consumer<String> next) {
        publisher = next;
    }

    /** Adds what ends links or stops taking offers. It runs on the thread that gives up, which may hold any lock. */
    public static void onGivingUp(Runnable action) {
        ACTIONS.add(action);
    }

    /** Null unless the agent has given up. */
    public static @Nullable FallbackCause cause() {
        return CAUSE.get();
    }

    /** What the log was told, or an empty string. */
    public static String line() {
        FallbackCause cause = CAUSE.get();
        return cause == null ? "" : "all connections stay on TCP: " + cause.describe();
    }

    /** Only the first call does anything. */
    public static void because(FallbackCause cause) {
        if (!CAUSE.compareAndSet(null, cause)) {
            return;
        }
        for (Runnable action : ACTIONS) {
            action.run();
        }
        Consumer<String> publish = publisher;
        if (publish != null) {
            publish.accept(line());
        }
        Log.notice(Log.Level.WARNING, line());
    }

    /** Gives up if the error comes from a security policy or a limit on threads, and returns whether it does. */
    public static boolean ifDenied(Throwable error) {
        Throwable next = error;
        for (int i = 0; next != null && i < MAX_CAUSES; i++, next = next.getCause()) {
            if (next instanceof SecurityException || isOutOfThreads(next)) {
                because(FallbackCause.of(Reason.DENIED, next));
                return true;
            }
        }
        return false;
    }

    /** Only the message tells this from a full heap, which passes. */
    private static boolean isOutOfThreads(Throwable error) {
        return error instanceof OutOfMemoryError
                && String.valueOf(error.getMessage()).contains("native thread");
    }
}
