package io.rdmasock.core.protocol;

import static java.util.Objects.requireNonNull;

import io.rdmasock.core.link.ByteQueue;
import io.rdmasock.core.link.Environment;
import io.rdmasock.core.link.FileSource;
import io.rdmasock.core.link.LinkStream;
import io.rdmasock.core.link.Source;
import io.rdmasock.core.wire.Commit;
import io.rdmasock.core.wire.Resume;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The direction from this end's application to the peer.
 *
 * <pre>
 * TCP --COMMIT--> COMMITTED --GO--> LINK --take back--> RESUME_DUE --RESUME--> TCP
 * </pre>
 *
 * On a link, a write is taken only as far as the link's pipe has room. A stream that needs more moves back to TCP (see
 * {@link Watchdog}).
 */
final class Outbound {
    /** The application can change the size of its send buffer at any time, and asking for it is a system call. */
    private static final long BUFFER_SIZE_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    /** The part of a write that follows RESUME at once; see {@link #resumeFor}. */
    private static final int LAST_WRITE_BYTES = 64 << 10;

    enum Route {
        TCP,
        /** COMMIT has been sent and GO has not come yet. The link takes only a little. */
        COMMITTED,
        LINK,
        /**
         * The direction has left the link with nothing to replay. RESUME waits for a write, since it would draw a reset
         * from a peer that has gone, and on TCP only a write would.
         */
        RESUME_DUE
    }

    private final CountingTcp tcp;
    private final Environment environment;

    /** The bytes that are to follow RESUME. */
    private final ByteQueue replay;

    /** What has to go on TCP before any plain write. */
    private final ByteQueue tcpSendQueue;

    private Route route = Route.TCP;

    /** Set from COMMIT until the direction leaves the link. */
    private @Nullable LinkStream link;

    private long resumeFrom;

    /** Whether the peer takes a FIN in place of the RESUME that is due. */
    private boolean finSuffices;

    private boolean isPeerGone;

    /** Where COMMIT and RESUME are built; null until the first link. */
    private @Nullable ByteBuffer header;

    private boolean shut;
    private boolean finPending;
    private boolean sendBlocked;
    private long blockedSince;
    private long blockedNanos;
    private long windowExpiresAt;

    /** Set while a thread waits on the TCP socket alone, which a move would leave waiting for the wrong thing. */
    boolean writerInKernel;

    /** Set until the application has seen its connect complete. */
    boolean isConnecting;

    Outbound(CountingTcp tcp, Environment environment) {
        this.tcp = tcp;
        this.environment = environment;
        replay = new ByteQueue(environment);
        tcpSendQueue = new ByteQueue(environment);
    }

    /** Allocates all that moves need, so that they can't fail for lack of heap. */
    void prepareForMoves() {
        if (header == null) {
            header = ByteBuffer.allocate(Commit.BYTES).order(ByteOrder.LITTLE_ENDIAN);
        }
    }

    Route route() {
        return route;
    }

    boolean isOnLink() {
        return link != null;
    }

    boolean isShut() {
        return shut;
    }

    boolean isPlain() {
        return route == Route.TCP && tcpSendQueue.isEmpty();
    }

    boolean mayStartMove() {
        return isPlain() && !writerInKernel && !isConnecting;
    }

    /** Whether the link has all that was written, and room for more. */
    boolean allowsFastPath() {
        return route == Route.LINK && !sendBlocked && tcpSendQueue.isEmpty();
    }

    boolean isSendBlocked() {
        return sendBlocked;
    }

    long tcpSendQueueBytes() {
        return tcpSendQueue.remaining();
    }

    /** The bytes that the link has taken, and the peer's application is not known to have read. */
    long unconsumedBytes() {
        return link == null ? 0 : link.written() - link.consumedByPeer();
    }

    boolean isWritable() {
        return route == Route.TCP ? shut && !tcpSendQueue.isEmpty() : !sendBlocked;
    }

    /** Takes what the link has room for. */
    long write(Source source) {
        long taken = beforeWrite().write(source);
        updateSendBlocked();
        return taken;
    }

    /** Returns how many bytes the link took straight from the file, which may be none. */
    int write(FileSource file) {
        int taken = beforeWrite().write(file);
        updateSendBlocked();
        return taken;
    }

    private LinkStream beforeWrite() {
        LinkStream current = requireNonNull(link);
        if (route == Route.LINK && current.written() >= LinkStream.MIN_WINDOW_BYTES / 2) {
            limitWindowIfDue(current);
        }
        return current;
    }

    /** The peer's receive buffer is unknown here, and is taken to be as large as the send buffer. */
    private void limitWindowIfDue(LinkStream current) {
        long now = environment.now();
        if (now >= windowExpiresAt) {
            long sendBuffer = Math.min(Resume.MAX_REPLAY_BYTES / 2, tcp.socket.fixedSendBufferBytes());
            current.limitWindow(Math.max(LinkStream.MIN_WINDOW_BYTES, 2 * sendBuffer));
            windowExpiresAt = now + BUFFER_SIZE_NANOS;
        }
    }

    /** Follows the room on the link. */
    void updateSendBlocked() {
        boolean isBlocked = link != null && !link.hasRoom();
        if (isBlocked != sendBlocked) {
            long now = environment.now();
            blockedNanos += isBlocked ? 0 : now - blockedSince;
            blockedSince = now;
            sendBlocked = isBlocked;
        }
    }

    /** How long the stream's links have had no room, in all. */
    long blockedNanos() {
        return blockedNanos + (sendBlocked ? environment.now() - blockedSince : 0);
    }

    /** Sends a few of the application's bytes on TCP, which must have room for them, and keeps them as a sample. */
    void sendPlain(Source source, int length, @Nullable Tail sample) {
        tcpSendQueue.add(source, length);
        tcp.writtenTail = sample;
        flush();
        tcp.writtenTail = null;
    }

    void sendHeartbeat() {
        if (route == Route.LINK && tcpSendQueue.isEmpty()) {
            tcpSendQueue.takeFrom(requireNonNull(header).put(0, Heartbeat.BYTE), 0, 1);
            long before = tcp.bytesWritten;
            flush();
            tcp.heartbeatsWritten += tcp.bytesWritten - before;
        }
    }

    void commit(MoveSender move, LinkStream onto) {
        ByteBuffer commit = requireNonNull(header);
        move.commit(commit, environment);
        route = Route.COMMITTED;
        link = onto;
        tcpSendQueue.takeFrom(commit, 0, Commit.BYTES);
        flush();
    }

    void go() {
        LinkStream current = requireNonNull(link);
        route = Route.LINK;
        current.allowWrites();
        windowExpiresAt = 0;
        limitWindowIfDue(current);
        updateSendBlocked();
    }

    /**
     * Leaves the link, if the direction is on it. Nothing is sent before the next {@link #flush}.
     *
     * @param peerClosed whether the peer's application has closed, so that the bytes that it has not read need no replay
     * @param mayDefer whether a RESUME with nothing to replay is to wait
     */
    void takeBack(boolean peerClosed, boolean mayDefer) {
        LinkStream current = link;
        if (current == null) {
            return;
        }
        boolean dropsUnread = peerClosed && route == Route.LINK;
        boolean isAcknowledged = current.isAcknowledged();
        long from = current.takeBack(dropsUnread ? null : replay);
        resumeFrom = dropsUnread ? current.written() : from;
        boolean needsNoReplay = dropsUnread || (isAcknowledged && replay.isEmpty());
        finSuffices = dropsUnread || (route == Route.LINK && current.outlivesWriter());
        isPeerGone = peerClosed || (current.outlivesWriter() && current.link.failure() != null);
        link = null;
        updateSendBlocked();
        route = Route.RESUME_DUE;
        if (!needsNoReplay || !(mayDefer || isPeerGone)) {
            queueResume();
        }
    }

    private void queueResume() {
        ByteBuffer resume = requireNonNull(header);
        Resume.write(resume, resumeFrom, resumeFrom + replay.remaining());
        tcpSendQueue.takeFrom(resume, 0, Resume.BYTES);
        tcpSendQueue.add(replay, replay.remaining());
        route = Route.TCP;
    }

    /** Sends the RESUME that is due, if one is. */
    void resume() {
        if (route == Route.RESUME_DUE) {
            queueResume();
            flush();
        }
    }

    /**
     * For a write that finds a RESUME due, and returns how many of its bytes have been taken. If the peer has gone, they
     * go together with RESUME, because on TCP the first write after the peer's close succeeds.
     */
    long resumeFor(Source source) {
        if (isPeerGone && tcp.socket.isBroken()) {
            // A peer that closed with a reset needs no RESUME, and the write has to fail as TCP's does.
            route = Route.TCP;
            return 0;
        }
        long taken = isPeerGone ? Math.min(source.remaining(), LAST_WRITE_BYTES) : 0;
        replay.add(source, taken);
        resume();
        return taken;
    }

    /** Makes sure that the peer would take a FIN as the end of the stream. */
    void prepareForFin() {
        if (!finSuffices) {
            resume();
        }
    }

    /** Ends a direction that is not on a link; with {@code fin}, a FIN follows the last byte. */
    void shutdown(boolean fin) {
        finPending |= fin && !shut;
        shut = true;
        prepareForFin();
        route = Route.TCP;
        flush();
    }

    void flush() {
        while (!tcpSendQueue.isEmpty()) {
            int result = tcpSendQueue.writeTo(tcp);
            if (result == Tcp.WOULD_BLOCK) {
                return;
            }
            if (result < 0) {
                tcpSendQueue.clear();
            }
        }
        if (finPending) {
            finPending = false;
            tcp.shutdownOutput();
        }
    }

    void discard() {
        replay.clear();
        tcpSendQueue.clear();
    }
}
