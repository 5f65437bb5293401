package io.rdmasock.core.protocol;

import io.rdmasock.core.link.Environment;
import io.rdmasock.core.wire.Commit;
import io.rdmasock.core.wire.Nonce;
import java.nio.ByteBuffer;
import java.util.concurrent.TimeUnit;

/**
 * The sending side of one direction's move onto one link. A direction may try many times, and commits at most once.
 *
 * <pre>
 * WAITING --allowed--> IDLE --mark--> MARKED --armed, and at the offset--> COMMITTED --go--> MOVED
 *                        ^--- give up ---'                                        any step --> OVER
 * </pre>
 *
 * <p>Writes do not wait for the receiver's answer. They go on TCP up to the marked offset, and one that passes it
 * before the answer is here ends the attempt. The next attempt then marks an offset further ahead. Only a bulk stream
 * waits briefly, since its writes would pass any offset sooner than an answer can come.
 */
final class MoveSender {
    private static final long MIN_LEAD_BYTES = 64;

    /** More than TCP's buffers hold, so a receiver that reads has seen the MARK by then. */
    private static final long MAX_LEAD_BYTES = 8 << 20;

    /** A peer that is paused must not find more control frames than it has room for. */
    private static final int MAX_UNANSWERED_MOVES = 3;

    private static final int GROWTH = 4;
    /** Connections are often short, so the first attempts follow each other closely. */
    private static final long FIRST_PAUSE_NANOS = TimeUnit.MICROSECONDS.toNanos(1);

    private static final long MAX_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(320);

    /** After the answer, the stream has at least this long to reach the offset. */
    private static final long REACH_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

    /** Under {@code mode=require}, writes are held back this long in all rather than go by TCP. */
    static final long REQUIRED_HOLD_NANOS = TimeUnit.SECONDS.toNanos(1);

    /** And this long for any other link. */
    private static final long HOLD_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

    /**
     * Non-blocking writes put this much on TCP before the agent lets them find the socket full. Programs expect a new
     * socket to have room.
     */
    static final long TCP_BYTES_BEFORE_FULL = 1 << 20;

    private static final long NOT_HELD = -1;

    enum Step {
        WAITING,
        IDLE,
        MARKED,
        COMMITTED,
        MOVED,
        OVER
    }

    private final Nonce receiversNonce = new Nonce();

    /** The nonce that this side chose. The peer has to show it in GO. */
    private final Nonce proof = new Nonce();

    private Step step = Step.WAITING;
    private boolean willBeAllowedSoon;
    private long move;
    private long offset;
    private long leadBytes;
    private long markedAt;
    private long reachBy = StreamProtocol.NEVER;
    private long answeredMove;
    private long pauseNanos = FIRST_PAUSE_NANOS;
    private long retryAt;
    private long heldSince = NOT_HELD;

    private final boolean isRequired;

    /** Whether the time for holding writes back is not used up. */
    private boolean mayHold = true;

    /** The TCP offset that no write passes while {@link #hasLimit}. */
    private long limit;

    /** @param willBeAllowedSoon see {@link #expectToBeAllowed} */
    MoveSender(boolean isRequired, boolean willBeAllowedSoon) {
        this.isRequired = isRequired;
        this.willBeAllowedSoon = willBeAllowedSoon;
    }

    Step step() {
        return step;
    }

    long move() {
        return move;
    }

    /** The TCP offset at which COMMIT goes. */
    long offset() {
        return offset;
    }

    /** When to mark again, or to give up an offset that the stream is too slow to reach. */
    long deadline() {
        boolean mayMark = step == Step.IDLE && move - answeredMove < MAX_UNANSWERED_MOVES;
        return mayMark ? retryAt : step == Step.MARKED ? reachBy : StreamProtocol.NEVER;
    }

    /** The stream has taken the link at this TCP offset. */
    void start(long bytesWritten) {
        limit = bytesWritten + TCP_BYTES_BEFORE_FULL;
    }

    /** Says whether {@link #allow} will come without any further payload, so that writes may wait for it. */
    void expectToBeAllowed(boolean soon) {
        willBeAllowedSoon = soon;
    }

    /** Lets moves start. The {@link StreamCheck} allows the connector, and the connector's proof the listener. */
    void allow() {
        if (step == Step.WAITING) {
            step = Step.IDLE;
        }
    }

    void mark(long bytesWritten, long now) {
        step = Step.MARKED;
        move++;
        leadBytes = Math.min(leadBytes, bytesBeforeLimit(bytesWritten));
        offset = bytesWritten + leadBytes;
        markedAt = now;
        reachBy = StreamProtocol.NEVER;
    }

    /** Takes ARMED or DECLINE. Returns false for a move that was given up, whose answer is void. */
    boolean answered(long number) {
        answeredMove = Math.max(answeredMove, Math.min(number, move));
        return step == Step.MARKED && number == move;
    }

    void armed(Nonce receivers, long now) {
        receiversNonce.set(receivers.low(), receivers.high());
        reachBy = now + Math.max(REACH_NANOS, 2 * (now - markedAt));
    }

    /** Whether the receiver has sent ARMED, and looks for COMMIT at this offset. */
    boolean isCommitDue(long bytesWritten) {
        return isAtMark(bytesWritten) && reachBy != StreamProtocol.NEVER;
    }

    /** Chooses the proof, and writes COMMIT to the start of the buffer. */
    void commit(ByteBuffer bytes, Environment environment) {
        environment.randomize(proof);
        Commit.write(bytes, receiversNonce, proof);
        step = Step.COMMITTED;
    }

    /** Only the holder of the TCP connection's other end can have read the proof. */
    boolean go(Nonce shown) {
        if (step != Step.COMMITTED || !shown.matches(proof)) {
            return false;
        }
        step = Step.MOVED;
        return true;
    }

    /**
     * Whether a write should be held back for the move. Its bytes can't be taken meanwhile: before COMMIT, a peer could
     * not tell a stream that lost them in a crash from a whole one.
     */
    boolean holdsWrite(long bytesWritten, boolean mayWait, long now) {
        boolean waitsAnywhere = mayWait && mayHold && isRequired;
        if (!isAtLimit(bytesWritten) && !(waitsAnywhere && (isAtMark(bytesWritten) || isAllowedSoon()))) {
            return false;
        }
        runHoldTimer(now);
        return mayHold;
    }

    /**
     * For a stream that is at its limit: lifts that once its time is up, and returns when to call again. A writer that
     * waits for room makes no call that would.
     */
    long reviewLimit(long now) {
        runHoldTimer(now);
        return mayHold ? heldSince + holdNanos() : StreamProtocol.NEVER;
    }

    private long holdNanos() {
        return isRequired ? REQUIRED_HOLD_NANOS : HOLD_NANOS;
    }

    private void runHoldTimer(long now) {
        if (heldSince == NOT_HELD) {
            heldSince = now;
        }
        mayHold = now - heldSince < holdNanos();
    }

    /** How many bytes may go on TCP before the marked offset or the limit. */
    long plainRoom(long bytesWritten) {
        return step == Step.MARKED ? offset - bytesWritten : bytesBeforeLimit(bytesWritten);
    }

    boolean isAtMark(long bytesWritten) {
        return step == Step.MARKED && bytesWritten == offset;
    }

    boolean isAtLimit(long bytesWritten) {
        return bytesBeforeLimit(bytesWritten) == 0;
    }

    private long bytesBeforeLimit(long bytesWritten) {
        return hasLimit() ? Math.max(0, limit - bytesWritten) : Long.MAX_VALUE;
    }

    private boolean hasLimit() {
        return mayHold && (step == Step.IDLE || step == Step.MARKED || isAllowedSoon());
    }

    private boolean isAllowedSoon() {
        return step == Step.WAITING && willBeAllowedSoon;
    }

    /**
     * A write of this length has to pass the offset. The first such write is marked at once, at its end. If it is a request
     * or a reply, the peer then answers the MARK before the next one is written.
     */
    void overtaken(long length, long now) {
        giveUp(now);
        long passed = Math.min(MAX_LEAD_BYTES, Math.max(leadBytes, length));
        if (leadBytes == 0) {
            leadBytes = Math.max(1, passed);
            retryAt = now;
        } else {
            leadBytes = Math.min(MAX_LEAD_BYTES, Math.max(MIN_LEAD_BYTES, GROWTH * passed));
        }
    }

    /** The deadline has passed. The next offset lies half as far ahead as the stream came. */
    void notReached(long bytesWritten, long now) {
        leadBytes = (leadBytes - (offset - bytesWritten)) / 2;
        giveUp(now);
    }

    void giveUp(long now) {
        step = Step.IDLE;
        retryAt = now + pauseNanos;
        pauseNanos = Math.min(GROWTH * pauseNanos, MAX_PAUSE_NANOS);
    }

    void end() {
        step = Step.OVER;
    }
}
