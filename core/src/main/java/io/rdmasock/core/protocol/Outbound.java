package io.rdmasock.core.protocol;

import static java.util.Objects.requireNonNull;

import io.rdmasock.core.wire.Commit;
import io.rdmasock.core.wire.Resume;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The direction from this end's application to the peer.
 *
 * <p>A link holds far less than TCP's buffers, and programs in which both ends write before they read rely on those.
 * So bytes for which the link has no room can wait in the overflow queue. That costs a copy, and so large writes use
 * it only while the peer has stopped reading. The application's send buffer size and the process's bound limit the
 * queue. A stream that needs more moves back to TCP (see {@link Watchdog}).
 */
final class Outbound {
    /** A reader counts as stopped once the link has been full for this long. */
    private static final long READER_TIMEOUT_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

    /** The time for a reader that has come back before and has not caught up since. It is slow, and not stopped. */
    private static final long SLOW_READER_TIMEOUT_NANOS = TimeUnit.SECONDS.toNanos(1);

    /** The application can change the size of its send buffer at any time, and asking for it is a system call. */
    private static final long BUFFER_SIZE_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    /** No limit is lower than this, so that a stream with fewer bytes outstanding need not ask for its buffer's size. */
    private static final int MIN_LIMIT_BYTES = 128 << 10;

    /** Small writes run out of slots long before they fill any buffer; this many bytes of them are queued at once. */
    private static final int GATHER_BYTES = 256 << 10;

    private static final int MIN_WRITABLE_BYTES = 64 << 10;

    enum Route {
        TCP,
        /** COMMIT has been sent and GO has not come yet. Writes go to the overflow queue. */
        COMMITTED,
        LINK,
        /** The peer has closed. RESUME waits for a write, since on TCP only a write would draw the reset. */
        PEER_CLOSED
    }

    private final CountingTcp tcp;
    private final Environment environment;
    private final ByteQueue overflowQueue;

    /** What has to go on TCP before any plain write. */
    private final ByteQueue tcpSendQueue;

    private Route route = Route.TCP;
    private @Nullable LinkSender sender;

    /** The bytes of this move that have left the overflow queue. Used while there is no sender to ask. */
    private long passedOn;

    /** Where COMMIT and RESUME are built; null until the first link. */
    private @Nullable ByteBuffer header;

    private boolean shut;
    private boolean finPending;
    private boolean sendBlocked;
    private long blockedSince;
    private long blockedNanos;
    private boolean readerStopped;
    private boolean isReaderSlow;
    private long readerStopsAt;
    /** What the peer's application had read when the time-out last started. */
    private long consumedAtRestart;

    /** The most that the link and the overflow queue may hold together. */
    private long limitBytes = Resume.MAX_REPLAY_BYTES;

    private long limitExpiresAt;

    /** Set while a thread waits on the TCP socket alone, which a move would leave waiting for the wrong thing. */
    boolean writerInKernel;

    /** Set until the application has seen its connect complete. */
    boolean isConnecting;

    Outbound(CountingTcp tcp, Environment environment) {
        this.tcp = tcp;
        this.environment = environment;
        overflowQueue = new ByteQueue(environment);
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
        return route == Route.LINK && !sendBlocked && tcpSendQueue.isEmpty() && !holdsWriteBack();
    }

    private boolean holdsWriteBack() {
        return sender != null && sender.holdsWriteBack();
    }

    private boolean usesApplicationMemory() {
        return sender != null && sender.usesApplicationMemory();
    }

    boolean isSendBlocked() {
        return sendBlocked;
    }

    boolean hasOverflow() {
        return !overflowQueue.isEmpty();
    }

    long tcpSendQueueBytes() {
        return tcpSendQueue.remaining();
    }

    /** The bytes that wait for the link, or that it carried and the peer's application is not known to have read. */
    long unconsumedBytes() {
        return overflowQueue.remaining() + (sender == null ? 0 : sender.unconsumedBytes());
    }

    /** When a blocked writer may use the overflow queue. */
    long deadline() {
        return sendBlocked && !readerStopped ? readerStopsAt : StreamProtocol.NEVER;
    }

    boolean isWritable() {
        if (route == Route.TCP) {
            return shut && !tcpSendQueue.isEmpty();
        }
        if (sender != null && sender.hasWriteToRelease()) {
            return true;
        }
        return !holdsWriteBack() && (!sendBlocked || (readerStopped && !isOutOfRoom()));
    }

    /** Whether neither the link nor the overflow queue can take a large write, now or later. */
    boolean isOutOfRoom() {
        return sendBlocked && overflowRoom() < MIN_WRITABLE_BYTES;
    }

    /** Takes what there is room for. Not for a stream that is on TCP. */
    long write(Source source) {
        long wanted = source.remaining();
        beforeWrite(wanted);
        long taken = sender != null && overflowQueue.isEmpty() ? sender.send(source) : 0;
        updateSendBlocked();
        if (taken < wanted) {
            long queued = Math.min(bytesToQueue(wanted - taken), overflowRoom());
            overflowQueue.add(source, queued);
            taken += queued;
            updateSendBlocked();
        }
        if (route == Route.PEER_CLOSED) {
            resume();
        }
        return taken;
    }

    private long bytesToQueue(long rest) {
        if (sender == null || readerStopped) {
            return rest;
        }
        long room = usesApplicationMemory() ? 0 : Math.max(0, GATHER_BYTES - outstandingBytes());
        // A sublink holds far less than programs expect one write to a TCP socket to take.
        return rest <= room || !sender.hasRendezvous() ? Math.min(rest, room) : 0;
    }

    /** Returns how many bytes the link took straight from the file, which may be none. */
    int write(FileSource file) {
        if (sender == null || !overflowQueue.isEmpty()) {
            return 0;
        }
        beforeWrite(file.remaining());
        int taken = sender.send(file);
        updateSendBlocked();
        return taken;
    }

    private void beforeWrite(long length) {
        if (outstandingBytes() + length > MIN_LIMIT_BYTES && environment.now() >= limitExpiresAt) {
            updateLimit();
        }
        // A reader that has caught up leaves less than one ACK's worth unreported.
        if (isReaderSlow && sender != null && unconsumedBytes() < sender.capacity() / FrameChannel.ACKS_PER_WINDOW) {
            isReaderSlow = false;
        }
    }

    /** The peer's receive buffer is unknown here, and is taken to be as large as the send buffer. */
    private void updateLimit() {
        long sendBuffer = Math.min(Resume.MAX_REPLAY_BYTES / 2, tcp.socket.fixedSendBufferBytes());
        limitBytes = Math.max(MIN_LIMIT_BYTES, 2 * sendBuffer);
        limitExpiresAt = environment.now() + BUFFER_SIZE_NANOS;
        if (sender != null) {
            sender.limitWindow(2 * sendBuffer);
        }
    }

    private long overflowRoom() {
        return Math.max(0, Math.min(limitBytes - outstandingBytes(), overflowQueue.room()));
    }

    private long outstandingBytes() {
        // Bytes can be consumed and not yet acknowledged, or the other way round.
        long onLink = sender == null
                ? 0
                : Math.max(sender.unconsumedBytes(), sender.sentBytes() - sender.acknowledgedBytes());
        return onLink + overflowQueue.remaining();
    }

    private void updateSendBlocked() {
        boolean wasBlocked = sendBlocked;
        setSendBlocked(sender == null || !overflowQueue.isEmpty() || !sender.hasRoom());
        if (sender == null) {
            readerStopped = true;
        } else if (sendBlocked && !wasBlocked) {
            restartReaderTimeout();
        } else if (sendBlocked && !readerStopped) {
            readerStopped = environment.now() >= readerStopsAt;
        }
    }

    private void setSendBlocked(boolean isBlocked) {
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

    private void restartReaderTimeout() {
        readerStopped = false;
        consumedAtRestart = requireNonNull(sender).consumedBytes();
        long usualNanos = usesApplicationMemory() ? ZeroCopySender.READER_TIMEOUT_NANOS : READER_TIMEOUT_NANOS;
        readerStopsAt = environment.now() + (isReaderSlow ? SLOW_READER_TIMEOUT_NANOS : usualNanos);
    }

    /** Uses the room that the peer's frames have made. */
    void advance() {
        if (sendBlocked && sender != null) {
            if (sender.hasRoom()) {
                // Room also comes from the peer's agent, which reads ahead of an application that has stopped.
                if (sender.consumedBytes() != consumedAtRestart) {
                    isReaderSlow |= readerStopped;
                    restartReaderTimeout();
                }
                sender.send(overflowQueue);
            }
            updateSendBlocked();
        }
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

    void commit(MoveSender move) {
        ByteBuffer commit = requireNonNull(header);
        move.commit(commit, environment);
        route = Route.COMMITTED;
        passedOn = 0;
        updateSendBlocked();
        tcpSendQueue.takeFrom(commit, 0, Commit.BYTES);
        flush();
    }

    void go(LinkSender proven) {
        route = Route.LINK;
        sender = proven;
        isReaderSlow = false;
        updateLimit();
        restartReaderTimeout();
        proven.send(overflowQueue);
        updateSendBlocked();
    }

    /** The peer's application has closed, so the bytes that it has not read need no replay. */
    void dropUnread() {
        passedOn = requireNonNull(sender).sentBytes() + overflowQueue.remaining();
        overflowQueue.clear();
        sender = null;
        setSendBlocked(false);
        route = Route.PEER_CLOSED;
    }

    /** A peer that closed with a reset needs no RESUME, and the next write has to fail as TCP's does. */
    void skipResumeIfReset() {
        if (route == Route.PEER_CLOSED && tcp.socket.isBroken()) {
            route = Route.TCP;
        }
    }

    /** Moves back to TCP, with every byte that the peer's agent has not acknowledged. */
    void resume() {
        if (route == Route.TCP) {
            return;
        }
        if (sender == null) {
            queueResume(passedOn, passedOn + overflowQueue.remaining());
        } else {
            queueResume(sender.acknowledgedBytes(), sender.sentBytes() + overflowQueue.remaining());
            sender.copyUnacknowledged(tcpSendQueue);
        }
        tcpSendQueue.add(overflowQueue, overflowQueue.remaining());
        sender = null;
        setSendBlocked(false);
        route = Route.TCP;
        flush();
    }

    private void queueResume(long from, long to) {
        ByteBuffer resume = requireNonNull(header);
        Resume.write(resume, from, to);
        tcpSendQueue.takeFrom(resume, 0, Resume.BYTES);
    }

    /** Ends the direction; with {@code fin}, a FIN follows the last byte. */
    void shutdown(boolean fin) {
        finPending |= fin && !shut;
        shut = true;
        if (route == Route.PEER_CLOSED) {
            route = Route.TCP;
        }
        resume();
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
        overflowQueue.clear();
        tcpSendQueue.clear();
    }
}
