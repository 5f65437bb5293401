package io.rdmasock.core.protocol;

import io.rdmasock.core.link.LinkStream;
import java.util.concurrent.TimeUnit;

/**
 * Keeps the TCP connection under a busy link known to firewalls and NAT, which forget one that is silent. After a
 * silence, the application's next write on the link also puts one byte on TCP.
 *
 * <p>So TCP has a packet only when it would have had one with no agent. An idle connection stays silent, and the
 * application's own keep-alive options are neither touched nor disturbed.
 */
final class Heartbeat {
    static final long PERIOD_NANOS = TimeUnit.SECONDS.toNanos(5);

    /** Unlike the first byte of RESUME. */
    static final byte BYTE = 0;

    private final CountingTcp tcp;
    private final LinkStream link;
    private final int quickWriteBytes;
    private long tcpBytes = -1;
    private long silentSince;
    private boolean isDue;

    Heartbeat(CountingTcp tcp, LinkStream link) {
        this.link = link;
        quickWriteBytes = link.quickWriteBytes;
        this.tcp = tcp;
    }

    /** To be called a few times a second. */
    void review(long now) {
        if (tcp.bytesRead + tcp.bytesWritten != tcpBytes) {
            tcpBytes = tcp.bytesRead + tcp.bytesWritten;
            silentSince = now;
        }
        setDue(now - silentSince >= PERIOD_NANOS);
    }

    /** The fast path knows nothing of heartbeats. */
    private void setDue(boolean due) {
        isDue = due;
        link.quickWriteBytes = due ? 0 : quickWriteBytes;
    }

    void sendIfDue(Outbound outbound) {
        if (isDue) {
            setDue(false);
            outbound.sendHeartbeat();
        }
    }
}
