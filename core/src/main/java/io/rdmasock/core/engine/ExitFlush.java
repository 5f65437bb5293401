package io.rdmasock.core.engine;

import io.rdmasock.core.common.Clock;
import io.rdmasock.core.common.Log;
import io.rdmasock.core.connection.Connection;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * Puts every byte that the application wrote into the kernel's hands before the process ends. For the exiting thread.
 */
final class ExitFlush {
    /** How long the peers may take none of the last bytes before those are given up. */
    private static final long TIMEOUT_NANOS = TimeUnit.SECONDS.toNanos(10);

    private static final long CHECK_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

    private ExitFlush() {}

    static void run(Set<Connection> live) {
        List<Connection> unfinished = new ArrayList<>();
        for (Connection connection : live) {
            connection.linkControl.beginExit();
            unfinished.add(connection);
        }
        long least = Long.MAX_VALUE;
        long giveUpAt = Clock.NEVER;
        Thread.interrupted();
        for (long bytes = dropFinished(unfinished); !unfinished.isEmpty(); bytes = dropFinished(unfinished)) {
            if (bytes < least) {
                least = bytes;
                giveUpAt = Clock.now() + TIMEOUT_NANOS;
            } else if (Clock.now() >= giveUpAt) {
                Log.line(
                        "exiting with " + bytes + " bytes that " + unfinished.size() + " stalled peers have not taken");
                break;
            }
            LockSupport.parkNanos(CHECK_NANOS);
        }
        for (Connection connection : live) {
            connection.linkControl.finishExit();
        }
    }

    /** Returns how many bytes the remaining connections still have to deliver. */
    private static long dropFinished(List<Connection> connections) {
        long total = 0;
        for (Iterator<Connection> each = connections.iterator(); each.hasNext(); ) {
            long bytes = each.next().linkControl.undeliveredAtExit();
            total += bytes;
            if (bytes == 0) {
                each.remove();
            }
        }
        return total;
    }
}
