package io.rdmasock.core.handshake;

import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The sending side of one direction's move onto one link. A direction may try many times, and commits at most once.
 *
 * <pre>
 * WAITING --cleared--> IDLE --mark--> MARKED --armed--> COMMITTED --go--> MOVED
 *                        ^--- give up ---'                     any step --> OVER
 * </pre>
 */
public final class MoveSender {
    private static final long FIRST_PATIENCE_NANOS = TimeUnit.MILLISECONDS.toNanos(20);
    private static final long MAX_PATIENCE_NANOS = TimeUnit.MILLISECONDS.toNanos(320);
    private static final long REQUIRED_PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(1);
    /** A held write holds its thread, which may serve other connections; so holds take a small part of the time. */
    private static final int PAUSE_PER_HOLD = 10;

    private static final long NOT_HELD = -1;

    public enum Step {
        WAITING,
        IDLE,
        MARKED,
        COMMITTED,
        MOVED,
        OVER
    }

    private Step step = Step.WAITING;
    private long move;
    private @Nullable Nonce receiversNonce;
    private @Nullable Nonce proof;
    private long patienceNanos;
    private long heldSince = NOT_HELD;
    private long retryAt;
    private boolean holdsWhileWaiting;

    /**
     * @param patient whether writes should rather wait a second than go by TCP
     * @param clearanceIsNear whether the peer is known to be on its way to clearing this side
     */
    public MoveSender(boolean patient, boolean clearanceIsNear) {
        patienceNanos = patient ? REQUIRED_PATIENCE_NANOS : FIRST_PATIENCE_NANOS;
        holdsWhileWaiting = patient && clearanceIsNear;
    }

    public Step step() {
        return step;
    }

    public long move() {
        return move;
    }

    public long retryAt() {
        return retryAt;
    }

    /** The connector is cleared by READY, and the listener by the connector's proof. */
    public void clear() {
        if (step == Step.WAITING) {
            step = Step.IDLE;
        }
    }

    /** Returns the new move's number. */
    public long mark() {
        step = Step.MARKED;
        receiversNonce = null;
        return ++move;
    }

    /** An answer to a move that was given up is void. */
    public boolean awaits(long answeredMove) {
        return step == Step.MARKED && answeredMove == move;
    }

    public void armed(Nonce receivers) {
        receiversNonce = receivers;
    }

    /** Null unless the receiver is armed and waits for COMMIT. */
    public @Nullable Nonce receiversNonce() {
        return step == Step.MARKED ? receiversNonce : null;
    }

    public void commit(Nonce chosen) {
        step = Step.COMMITTED;
        proof = chosen;
    }

    /** Only the holder of the TCP connection's other end can have read the proof. */
    public boolean go(Nonce shown) {
        if (step != Step.COMMITTED || !shown.equals(proof)) {
            return false;
        }
        step = Step.MOVED;
        return true;
    }

    /**
     * Whether a write has to wait. Its bytes can't be taken meanwhile: before COMMIT, a peer could not tell a stream
     * that lost them in a crash from a whole one.
     */
    public boolean holdsWrites() {
        return step == Step.MARKED || (step == Step.WAITING && holdsWhileWaiting);
    }

    /** Notes that a write is waiting, and returns whether it has waited enough. */
    public boolean outOfPatience(long now) {
        if (heldSince == NOT_HELD) {
            heldSince = now;
        }
        return now - heldSince >= patienceNanos;
    }

    public void giveUp(long now) {
        if (step == Step.MARKED) {
            step = Step.IDLE;
        }
        long held = heldSince == NOT_HELD ? 0 : Math.min(now - heldSince, MAX_PATIENCE_NANOS);
        holdsWhileWaiting = false;
        heldSince = NOT_HELD;
        patienceNanos = Math.min(2 * patienceNanos, MAX_PATIENCE_NANOS);
        retryAt = now + Math.max(patienceNanos, PAUSE_PER_HOLD * held);
    }

    public void end() {
        step = Step.OVER;
    }
}
