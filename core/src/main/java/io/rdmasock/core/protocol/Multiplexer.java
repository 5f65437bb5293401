package io.rdmasock.core.protocol;

import static java.util.Objects.requireNonNull;

import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.NotInlined;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.link.Link;
import io.rdmasock.core.link.SharedNotifier;
import io.rdmasock.core.wire.RecordLayout;
import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Carries the frames of many {@link Sublink}s over one link. Like a stream, it never blocks, reads no clock and has no
 * thread.
 *
 * <p>Safe for any thread. Its monitor guards it and the link, and is taken after a connection's lock. Sleepers are woken
 * outside the monitor. A step that throws leaves {@link #isInStep} set, and the next step then fails the link. That
 * loses nothing, because each stream keeps its own unacknowledged bytes. Only the handshake's methods allocate.
 */
public final class Multiplexer {
    private static final FallbackCause INTERRUPTED =
            new FallbackCause(Reason.LINK_FAILED, "an unexpected error interrupted work on a shared link");

    public interface Holder extends SharedNotifier {
        /** There is a handshake to take, or the link has failed. Called on any thread, and allocates nothing. */
        void needsService();

        /** Called on any thread, and allocates nothing. */
        default void sublinkClosed() {}
    }

    /** A JOIN for the listener, or an ANSWER for the connector. */
    @SuppressWarnings("ArrayRecordComponent")
    public record Handshake(int number, byte[] bytes) {}

    final Link link;
    final Environment environment;
    final Holder holder;
    final AtomicInteger cutsUnderWay = new AtomicInteger();

    private final FrameChannel frames;
    private final SublinkTable table = new SublinkTable();
    private final RecordSender sender;
    private final RecordReceiver receiver;

    private boolean isInStep;
    private boolean isArmed;
    private int openSublinks;
    private long linkWakeUps;
    private int creditedAtReview;
    private int silentReviews;

    // Written under the monitor, and also read without it.
    private volatile @Nullable FallbackCause failure;
    private volatile boolean hasNewsForHolder;

    private volatile boolean hasLostWakeUp;

    public Multiplexer(Link link, boolean isConnector, Environment environment, Holder holder) {
        this.link = link;
        this.environment = environment;
        this.holder = holder;
        frames = new FrameChannel(link);
        sender = new RecordSender(frames, table, isConnector);
        receiver = new RecordReceiver(frames, table, isConnector);
    }

    /** Once this is set, the link is not used again, and the holder may close it. */
    public @Nullable FallbackCause failure() {
        return failure;
    }

    /** Returns false if the link has failed. */
    private boolean beginStep() {
        if (isInStep || hasLostWakeUp) {
            setFailure(INTERRUPTED);
        }
        isInStep = true;
        return failure == null;
    }

    private void endStep() {
        if (failure == null) {
            setFailure(link.notifier().failure());
        }
        isInStep = false;
    }

    private void setFailure(@Nullable FallbackCause why) {
        if (failure == null && why != null) {
            failure = why;
            hasNewsForHolder = true;
        }
    }

    public void fail(FallbackCause why) {
        synchronized (this) {
            setFailure(why);
        }
        notifyOthers();
    }

    boolean mayHaveFrames() {
        return failure == null && frames.queue.mayHaveFrames();
    }

    /** Passes the frames that have arrived to their sublinks, and sends what waited for their credits. */
    public void poll() {
        poll(null);
    }

    void poll(@Nullable Sublink poller) {
        if (mayHaveFrames()) {
            takeFrames(poller);
        }
    }

    @NotInlined
    void takeFrames(@Nullable Sublink poller) {
        synchronized (this) {
            if (beginStep()) {
                transfer(poller);
                endStep();
            }
        }
        notifyOthers();
    }

    @NotInlined
    private void transfer(@Nullable Sublink poller) {
        try {
            receiver.receive(poller);
            hasNewsForHolder |= !receiver.handshakes.isEmpty();
            sender.flush();
        } catch (ProtocolViolation violation) {
            setFailure(FallbackCause.of(Reason.PROTOCOL_ERROR, violation));
        }
    }

    @NotInlined
    private void notifyOthers() {
        while (receiver.hasWoken()) {
            Runnable action;
            synchronized (this) {
                action = receiver.takeWoken();
            }
            try {
                if (action != null) {
                    action.run();
                }
            } catch (Throwable error) {
                // Nobody would repeat it. The link's failure wakes all.
                hasLostWakeUp = true;
                throw error;
            }
        }
        if (hasNewsForHolder) {
            hasNewsForHolder = false;
            holder.needsService();
        }
    }

    /** Asks the link for a wake-up, unless that has been done since the last one. */
    public void arm() {
        synchronized (this) {
            if (!isArmed && beginStep()) {
                link.notifier().arm();
                isArmed = true;
                transfer(null);
                endStep();
            }
        }
        notifyOthers();
    }

    /** Takes the link's wake-up, and the frames that caused it. */
    public void takeWakeUp() {
        synchronized (this) {
            if (beginStep()) {
                link.notifier().clear();
                isArmed = false;
                linkWakeUps++;
                transfer(null);
                endStep();
            }
        }
        notifyOthers();
    }

    /** How often {@link #takeWakeUp} has been called. */
    public synchronized long linkWakeUps() {
        return linkWakeUps;
    }

    /** How many frames the sublinks have been given. */
    public synchronized long deliveredFrames() {
        return receiver.deliveredFrames();
    }

    /** How many frames have arrived. The count wraps. */
    public synchronized int arrivedFrames() {
        return frames.arrived();
    }

    /**
     * Acknowledges the peer's records, and fails the link if the peer has not done so for too long. To be called four
     * times a second. It counts calls and not time, so that a pause of this process is no stall.
     */
    public void review(long reviewsUntilStall) {
        synchronized (this) {
            if (beginStep()) {
                if (receiver.takeNeedForAck()) {
                    frames.requestAck();
                }
                transfer(null);
                boolean isWaiting = sender.hasUnacknowledgedRecords() && frames.credited() == creditedAtReview;
                silentReviews = isWaiting ? silentReviews + 1 : 0;
                creditedAtReview = frames.credited();
                if (silentReviews > reviewsUntilStall) {
                    setFailure(FallbackCause.of(Reason.STALLED));
                }
                endStep();
            }
        }
        notifyOthers();
    }

    @NotInlined
    void submit(Sublink sublink) {
        synchronized (this) {
            if (beginStep()) {
                sublink.takeSubmission();
                sender.add(sublink);
                sender.flush();
                endStep();
            }
        }
        notifyOthers();
    }

    /** The sublink's memory is freed once its last frames and its CLOSE are on the link. */
    void close(Sublink sublink) {
        synchronized (this) {
            if (!sublink.isClosed) {
                openSublinks--;
                sender.closeIsDue();
            }
            sublink.isClosed = true;
            if (beginStep()) {
                sender.add(sublink);
                sender.flush();
                endStep();
            }
            if (failure != null) {
                sublink.freeMemory();
            }
        }
        notifyOthers();
    }

    /** After a failure: has each stream leave its sublink. For the holder, with no lock held. Safe to repeat. */
    public void endSublinks() {
        for (int number = 0; number < RecordLayout.MAX_SUBLINKS; number++) {
            Sublink sublink;
            synchronized (this) {
                sublink = table.get(number);
                if (sublink != null && sublink.isClosed) {
                    sublink.freeMemory();
                    continue;
                }
            }
            if (sublink != null) {
                sublink.reportFailure();
            }
        }
    }

    /** Counts the sublinks that are open, joining or closing. */
    public synchronized int sublinks() {
        return table.size();
    }

    public synchronized boolean hasOpenSublinks() {
        return openSublinks > 0;
    }

    public synchronized boolean mayJoin() {
        return failure == null && table.mayJoin();
    }

    /** For the connector, if it {@link #mayJoin}. The sublink is for a stream only once the answer accepts it. */
    public Sublink join(byte[] offer) {
        ByteBuffer body = ByteBuffer.wrap(offer);
        Sublink sublink;
        synchronized (this) {
            sublink = newSublink(table.freeNumber());
            if (beginStep()) {
                table.joined(sublink.number);
                table.put(sublink);
                sendHandshake(sublink.number, body);
            }
        }
        notifyOthers();
        return sublink;
    }

    private Sublink newSublink(int number) {
        Chunk chunk = environment.takeChunk();
        try {
            Sublink sublink = new Sublink(this, number, chunk);
            openSublinks++;
            return sublink;
        } catch (Throwable error) {
            environment.returnChunk(chunk);
            throw error;
        }
    }

    private void sendHandshake(int number, ByteBuffer body) {
        sender.handshakes.add(number, body, 0, body.capacity());
        sender.flush();
        endStep();
    }

    /** Returns the oldest handshake that may be acted on, if any. One that throws here is returned by the next call. */
    public synchronized @Nullable Handshake takeHandshake() {
        HandshakeQueue arrived = receiver.handshakes;
        if (failure != null || arrived.isEmpty() || sender.holdsJoinsBack()) {
            return null;
        }
        Handshake handshake = new Handshake(arrived.number(), new byte[arrived.length()]);
        arrived.removeTo(ByteBuffer.wrap(handshake.bytes()), 0);
        return handshake;
    }

    /** For the connector: ends the handshake of an answer that it has taken. A refused sublink needs no close. */
    public synchronized void settle(Handshake answer, boolean isAccepted) {
        table.handshakeEnded();
        if (!isAccepted) {
            Sublink refused = requireNonNull(table.get(answer.number()));
            openSublinks--;
            refused.isClosed = true;
            refused.hasSentClose = true;
            refused.freeMemory();
            table.free(refused.number);
        }
    }

    /** For the listener. If this throws, the join is still to be answered. */
    public Sublink accept(Handshake join, byte[] answer) {
        ByteBuffer body = ByteBuffer.wrap(answer);
        Sublink sublink;
        synchronized (this) {
            sublink = newSublink(join.number());
            if (beginStep()) {
                table.put(sublink);
                sendHandshake(sublink.number, body);
            }
        }
        notifyOthers();
        return sublink;
    }

    /** For the listener. */
    public void refuse(Handshake join, byte[] refusal) {
        ByteBuffer body = ByteBuffer.wrap(refusal);
        synchronized (this) {
            if (beginStep()) {
                table.free(join.number());
                sendHandshake(join.number(), body);
            }
        }
        notifyOthers();
    }
}
