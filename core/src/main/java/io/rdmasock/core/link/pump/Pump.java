package io.rdmasock.core.link.pump;

import static io.rdmasock.bindings.libc.LibcConstants.POLLOUT;

import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.NotInlined;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.link.Link;
import io.rdmasock.core.link.LinkStream;
import io.rdmasock.core.link.LinkTerms;
import io.rdmasock.core.link.LinkWaits;
import io.rdmasock.core.link.Notifier;
import io.rdmasock.core.link.ProtocolViolation;
import io.rdmasock.core.link.QueuePair;
import io.rdmasock.core.wire.ControlFrame;
import io.rdmasock.core.wire.FrameType;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A link on a queue pair. Whichever thread polls it takes the frames of all its streams, and sends what waited for their
 * credits.
 *
 * <p>Safe for any thread. Its monitor guards the queue pair and the streams' ends on it. Waiters are woken outside the
 * monitor. A step that throws leaves {@link #isInStep} set, and the next step then fails the link. That loses nothing,
 * since each stream still has the bytes that arrived, and can take back those that were not acknowledged.
 */
public final class Pump extends Link {
    private static final FallbackCause INTERRUPTED =
            new FallbackCause(Reason.LINK_FAILED, "an unexpected error interrupted work on the link");

    /** The device needs no help from the peer's process, and has at most a window to send. */
    private static final long DEVICE_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

    private static final int DEVICE_POLLS = 1 << 20;

    /** The peer may acknowledge only at its own next review. */
    private static final int MIN_STALL_REVIEWS = 2;

    // What the listener knows of a number that has no stream yet.
    private static final long JOINED = 1L << 32;
    private static final long WITHDRAWN = 1L << 33;

    /** A request and its answer leave no more frames than this without their credits. */
    private static final int EXCHANGE_FRAMES = 2;

    final FrameChannel frames;
    final PumpSender sender;
    final PumpReceiver receiver;
    final BufferSink bufferSink = new BufferSink();

    private final QueuePair pair;
    private final Notifier notifier;

    /** The streams whose waiters are to be woken, and those whose owners have news. */
    private final StreamQueue woken;

    private final StreamQueue withNews;

    /** By number: the two words of a JOIN that waits for the reactor, in 16 bits each. */
    private final long[] joins;

    private final StreamQueue joining;

    private boolean isInStep;

    /** Stays set if an error may have lost a frame, so that no later one is taken. */
    private boolean isReceiving;

    private boolean isSuspected;
    private boolean wasInDoubt;
    private boolean isSpillTimed;
    private int completedAtTransfer;
    private int freedAtTick;
    private int deliveredAtReview;
    private int creditedAtReview;
    private int gaveUpAtDelivered = -1;
    private int doubtfulReviews;
    private int starvedReviews;
    private boolean isStarved;

    // Written under the monitor, and also read without it.
    private volatile boolean isArmed;
    private volatile boolean needsService;
    private volatile boolean hasLostWakeUp;

    public Pump(QueuePair pair, LinkTerms terms, LinkWaits waits) {
        super(pair, terms, waits, MAX_STREAMS);
        this.pair = pair;
        notifier = pair.notifier();
        frames = new FrameChannel(pair.frames(), pair.rendezvous(), terms.environment());
        sender = new PumpSender(this, frames, pair.rendezvous(), capacity);
        receiver = new PumpReceiver(this, frames, sender, pair.rendezvous());
        woken = new StreamQueue(capacity);
        withNews = new StreamQueue(capacity);
        joins = new long[terms.isConnector() ? 0 : capacity];
        joining = new StreamQueue(joins.length);
    }

    void beginStep() {
        if (isInStep || hasLostWakeUp) {
            stop(INTERRUPTED);
        }
        isInStep = true;
    }

    void endStep() {
        isInStep = false;
        FallbackCause why = failure() == null ? notifier.failure() : null;
        if (why != null) {
            stop(why);
        }
    }

    /** Whether the link has not failed, and is not going to at its next step. */
    boolean isSound() {
        return !isInStep && !hasLostWakeUp && failure() == null;
    }

    /** Fails the link. The peer may count on each frame that its device has completed, so those are taken first. */
    void stop(FallbackCause why) {
        if (failure() == null && !isReceiving && openStreams() > 0) {
            isInStep = true;
            frames.stop();
            frames.queue.stop();
            receive(true);
            isInStep = false;
        }
        breakOff(why);
    }

    /** Fails a link whose further frames can't be trusted. One without streams may still send its last frames. */
    private void breakOff(FallbackCause why) {
        if (failure() == null) {
            frames.stop();
            if (openStreams() > 0) {
                frames.queue.stop();
            }
            setFailure(why);
            needsService = true;
        }
    }

    @Override
    public void fail(FallbackCause why) {
        synchronized (this) {
            stop(why);
        }
        notifyOthers();
    }

    /** Takes all that has arrived. */
    @NotInlined
    public void poll() {
        synchronized (this) {
            transfer();
        }
        notifyOthers();
    }

    /** Takes the monitor only if this thread has found something, so that a thread that spins holds up no other. */
    public void tryPoll() {
        if (frames.queue.tryFetch()) {
            takeFetched();
        }
    }

    @NotInlined
    private void takeFetched() {
        synchronized (this) {
            transfer(false);
        }
        notifyOthers();
    }

    /** For a writer whose bytes are on their way or queued, and who may not read for a long time. Called under the monitor. */
    void pollForCredits() {
        if (frames.sent() - frames.credited() > EXCHANGE_FRAMES && frames.queue.tryFetch()) {
            transfer(false);
        }
    }

    /** A whole step. Called under the monitor. */
    void transfer() {
        transfer(true);
    }

    @NotInlined
    private void transfer(boolean fetches) {
        beginStep();
        if (failure() == null) {
            boolean hasReceived = receive(fetches);
            // Completions make room as credits do.
            if (hasReceived || completedAtTransfer != frames.queue.completedFrames()) {
                completedAtTransfer = frames.queue.completedFrames();
                frames.roundTrip.completed(completedAtTransfer);
                useRoom();
            }
        }
        endStep();
    }

    /** Sends the write that is held back, if there is one. Its thread has stopped streaming. */
    public void flush() {
        synchronized (this) {
            postHeld();
        }
        notifyOthers();
    }

    /** A whole step. Called under the monitor. */
    void postHeld() {
        if (frames.heldBytes > 0) {
            beginStep();
            sender.run.end();
            frames.postHeld();
            endStep();
        }
    }

    @Override
    public int roundTripNanos() {
        return frames.roundTrip.nanos;
    }

    private boolean receive(boolean fetches) {
        try {
            isReceiving = true;
            if (fetches) {
                frames.queue.fetch();
            }
            boolean hasReceived = receiver.receive();
            isReceiving = false;
            return hasReceived;
        } catch (ProtocolViolation violation) {
            breakOff(FallbackCause.of(Reason.PROTOCOL_ERROR, violation));
            return false;
        }
    }

    private void useRoom() {
        receiver.spillIfShared();
        sender.flush();
        if (sender.zeroCopy.owner != null) {
            wake(sender.zeroCopy.owner, POLLOUT);
        }
        if (!isSpillTimed && receiver.isCrowded()) {
            isSpillTimed = true;
            needsService = true;
        }
    }

    /** Waits briefly for the completions that are under way. Returns whether the link is still sound. */
    boolean awaitDevice() {
        long giveUpAt = terms.environment().now() + DEVICE_NANOS;
        // A device that has not answered one stream in time is not waited for by the others.
        for (int polls = 0;
                failure() == null && frames.awaitsCompletion() && frames.delivered() != gaveUpAtDelivered; ) {
            transfer();
            if (++polls == DEVICE_POLLS || terms.environment().now() >= giveUpAt) {
                gaveUpAtDelivered = frames.delivered();
            }
        }
        return failure() == null;
    }

    void wake(PumpStream stream, int event) {
        if (event == POLLOUT && !stream.hasRoomNews) {
            stream.hasRoomNews = true;
        }
        if ((stream.armedEvents & event) != 0) {
            stream.armedEvents = 0;
            woken.add(stream.number);
        }
    }

    void tellOwner(PumpStream stream) {
        stream.hasControlNews = true;
        withNews.add(stream.number);
    }

    /** To be called after each step, outside the monitor. */
    void notifyOthers() {
        if (woken.size() > 0 || withNews.size() > 0 || needsService) {
            runWakeUps();
        }
    }

    @NotInlined
    private void runWakeUps() {
        try {
            while (woken.size() > 0) {
                LinkStream stream = takeFirst(woken);
                if (stream != null) {
                    stream.wakeWaiters();
                }
            }
            while (withNews.size() > 0) {
                LinkStream stream = takeFirst(withNews);
                if (stream != null) {
                    stream.notifyOwner();
                }
            }
            if (needsService) {
                needsService = false;
                waits.needsService();
            }
        } catch (Throwable error) {
            // Nobody would repeat it. The link's failure wakes all.
            hasLostWakeUp = true;
            throw error;
        }
    }

    private synchronized @Nullable LinkStream takeFirst(StreamQueue queue) {
        return queue.size() == 0 ? null : stream(queue.removeFirst());
    }

    /** Asks the queue pair for a wake-up, unless that has been done since the last one. */
    public void arm() {
        if (isArmed) {
            return;
        }
        synchronized (this) {
            if (!isArmed && failure() == null) {
                notifier.arm();
                isArmed = true;
                transfer();
            }
        }
        notifyOthers();
    }

    /** Takes the queue pair's wake-up, and the frames that caused it. Arming it again in this step saves a poll. */
    @NotInlined
    public void takeWakeUp(boolean armsAgain) {
        synchronized (this) {
            if (failure() == null) {
                isArmed = false;
                notifier.clear();
                if (armsAgain) {
                    notifier.arm();
                    isArmed = true;
                }
                transfer();
            }
        }
        notifyOthers();
    }

    /** How many frames have arrived. The count wraps. */
    public synchronized int arrivedFrames() {
        return frames.arrived();
    }

    /** Whether {@link #tick} is due every millisecond or so. */
    public synchronized boolean needsTicks() {
        return isSpillTimed && failure() == null;
    }

    /** Spills what is unread, if no slot has been freed since the last call. */
    public void tick() {
        synchronized (this) {
            beginStep();
            if (isSpillTimed && failure() == null) {
                if (frames.freed() == freedAtTick) {
                    receiver.spillAll();
                    frames.requestAck();
                    sender.flush();
                    isSpillTimed = false;
                }
                freedAtTick = frames.freed();
            }
            endStep();
        }
        notifyOthers();
    }

    @Override
    public void review(long reviewsUntilStall) {
        long stallReviews = Math.max(MIN_STALL_REVIEWS, reviewsUntilStall);
        synchronized (this) {
            transfer();
            beginStep();
            if (failure() == null) {
                pair.review();
                sender.lease.review();
                receiver.reviewGrant();
                if (receiver.takeNeedForAck()) {
                    frames.requestAck();
                }
                isSpillTimed |= receiver.holdsSlots();
                sender.flush();
                reviewProgress(stallReviews);
            }
            endStep();
            boolean mayChangeRail = isSuspected && pair.hasOtherRails();
            if (doubtfulReviews > (mayChangeRail ? 0 : stallReviews)) {
                stop(FallbackCause.of(Reason.STALLED));
            }
        }
        notifyOthers();
    }

    /** A peer that is paused returns no credits, but its device still completes frames. That is no stall. */
    private void reviewProgress(long reviewsUntilStall) {
        boolean isStuck = frames.isInDoubt() && wasInDoubt && frames.delivered() == deliveredAtReview;
        doubtfulReviews = isStuck ? doubtfulReviews + 1 : 0;
        wasInDoubt = frames.isInDoubt();
        isSuspected &= wasInDoubt;
        if (wasInDoubt && frames.delivered() == deliveredAtReview && doubtfulReviews <= 1) {
            frames.probe();
        }
        deliveredAtReview = frames.delivered();
        starvedReviews = sender.hasWaitingStreams() && frames.credited() == creditedAtReview ? starvedReviews + 1 : 0;
        creditedAtReview = frames.credited();
        isStarved = starvedReviews > reviewsUntilStall && !wasInDoubt;
    }

    /** Whether the peer's agent has left streams waiting for a stall's time. Called under the monitor. */
    boolean isStarved() {
        return isStarved;
    }

    synchronized boolean isInDoubt() {
        return doubtfulReviews > 0;
    }

    @Override
    public void suspect() {
        synchronized (this) {
            beginStep();
            isSuspected = true;
            frames.probe();
            endStep();
        }
        notifyOthers();
    }

    @Override
    protected LinkStream newStream(int number) {
        return new PumpStream(this, number);
    }

    @Nullable
    PumpStream streamOf(int number) {
        return (PumpStream) stream(number);
    }

    /** Only notes the JOIN, since the thread that polls must not allocate. */
    void joined(int number, ControlFrame join) throws ProtocolViolation {
        if (number >= joins.length || joins[number] != 0 || stream(number) != null) {
            throw new ProtocolViolation("it sent a join that it may not");
        }
        joins[number] = JOINED | (join.second() & 0xFFFF) << Short.SIZE | (join.first() & 0xFFFF);
        joining.add(number);
        needsService = true;
    }

    /** A frame names a number that has no stream. The connector may give a join up before its answer. */
    void withdrew(int number, FrameType type) throws ProtocolViolation {
        if (type != FrameType.CLOSE || number >= joins.length || (joins[number] & (JOINED | WITHDRAWN)) != JOINED) {
            throw new ProtocolViolation("it named a stream that is not open");
        }
        joins[number] |= WITHDRAWN;
    }

    @Override
    public synchronized @Nullable LinkStream accept() {
        if (failure() != null || joining.size() == 0) {
            return null;
        }
        int number = joining.first();
        PumpStream stream = (PumpStream) add(number);
        long join = joins[number];
        joins[number] = 0;
        joining.removeFirst();
        stream.isClosedByPeer = (join & WITHDRAWN) != 0;
        stream.hasControlNews =
                stream.controlsToTake.add(FrameType.JOIN, join & 0xFFFF, join >>> Short.SIZE & 0xFFFF, 0);
        return stream;
    }

    void close(PumpStream stream) {
        synchronized (this) {
            if (!stream.isClosed()) {
                stream.dropBytes();
                beginStep();
                closed(stream);
                receiver.freeReadSlots();
                sender.controlIsDue(stream);
                endStep();
            }
        }
        notifyOthers();
        if (openStreams() == 0) {
            waits.lastStreamClosed();
        }
    }

    void freeIfClosed(PumpStream stream) {
        if (stream.hasSentClose && stream.isClosedByPeer) {
            free(stream.number);
        }
    }
}
