package io.rdmasock.core.protocol;

import io.rdmasock.core.link.Environment;
import io.rdmasock.core.link.LinkStream;
import io.rdmasock.core.link.ProtocolViolation;
import io.rdmasock.core.link.Source;
import io.rdmasock.core.wire.FrameType;
import io.rdmasock.core.wire.Nonce;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.zip.CRC32C;
import java.util.zip.Checksum;

/**
 * The sending side of a {@link StreamCheck} in one direction. In each round it lets the TCP stream stand at an offset,
 * asks the peer how many bytes have arrived, and compares. It adds no byte to the stream.
 *
 * <pre>
 * WAITING --start--> IDLE --COUNT--> STANDING --COUNTED--> IDLE        any step --> OVER
 *                     ^                 | a write, or the time is up
 *                     '---COUNTED--- OVERTAKEN
 * </pre>
 *
 * <p>A round that starts with a write also samples the end of that write for the digest. A <i>cut</i> is a round that
 * stands at a random byte inside the sample, which only the stream's reader can name.
 *
 * <p>Bytes that have to wait for the answer wait under TCP_CORK if they are few. The write is then complete, and its
 * bytes outlive the process, as they would with no agent.
 */
final class CountSender {
    /** How long a direction that has carried bytes is given to write a sample. */
    private static final long SAMPLE_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

    /** That time if no write is likely: writes wait for a required link, or the stream flows the other way. */
    private static final long BRIEF_SAMPLE_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

    private static final int ONE_WAY_RATIO = 64;

    private static final long FIRST_HOLD_NANOS = TimeUnit.MILLISECONDS.toNanos(4);
    private static final long LONGEST_HOLD_NANOS = TimeUnit.MILLISECONDS.toNanos(256);

    /** The holds of void rounds may take this long in all. */
    private static final long VAIN_HOLDS_NANOS = TimeUnit.SECONDS.toNanos(1);

    /** Less than a segment, which TCP_CORK would let go. */
    private static final int MAX_CORKED_BYTES = 1024;

    /** A write of more than this does not leave its stream standing for long enough by itself. */
    private static final int BULK_BYTES = 64 << 10;

    /** The shortest write with two places to cut it. */
    private static final int MIN_CUT_BYTES = 3;

    /** The answers to a crowd's cuts would queue up until none came in time. A write that finds no turn goes uncut. */
    static final int MAX_CUTS_UNDER_WAY = 16;

    private static final int VOID_ROUNDS_TO_INSIST = 2;

    /** A stream whose writes come in bursts may stand still only behind writes that were not sampled. */
    private static final int VOID_ROUNDS_TO_SKIP_SAMPLE = 4;

    enum Finding {
        /** The stream did not stand still, so the answer says nothing. */
        VOID,
        SAME,
        DIFFERENT
    }

    private enum Step {
        WAITING,
        IDLE,
        STANDING,
        OVERTAKEN,
        OVER
    }

    /** Of the samples that the peer has too. */
    final Checksum digest = new CRC32C();

    private final LinkStream link;
    private final CountingTcp tcp;
    private final Outbound outbound;
    private final Environment environment;
    private final Tail sample = new Tail();
    private final Nonce random = new Nonce();

    /** The unanswered cuts of all streams on the link. Threads that race may pass the limit a little. */
    private final AtomicInteger cutsUnderWay;

    private Step step = Step.WAITING;
    private long startedAtBytes;
    private long sampleNanos;
    private long deadline = StreamProtocol.NEVER;
    private boolean hasMatched;
    private long sampledBytes;
    private boolean cuts;
    private long odds = 1;
    private long writesToCut;
    private long plainRoom = Long.MAX_VALUE;

    // The present round.
    private long askedAt;
    private long offset;
    private int sampleBytes;
    private int placesToCut;
    private boolean isCorked;
    private boolean refusesWrites;

    private int voidRounds;

    /** Whether the kernel has taken less of a write than it was given. */
    private boolean wasTcpFull;

    private long endOfLastWrite;

    /** Set once the stream has shown that it does not stand still by itself. */
    private boolean insists;

    private long holdNanos = FIRST_HOLD_NANOS;
    private long vainNanosLeft = VAIN_HOLDS_NANOS;

    CountSender(LinkStream link, CountingTcp tcp, Outbound outbound, Environment environment) {
        this.link = link;
        this.tcp = tcp;
        this.outbound = outbound;
        this.environment = environment;
        cutsUnderWay = link.link.cutsUnderWay;
    }

    void start(boolean isRequired) {
        sampleNanos = isRequired || isOneWay() ? BRIEF_SAMPLE_NANOS : SAMPLE_NANOS;
        if (isRequired) {
            holdNanos = MoveSender.REQUIRED_HOLD_NANOS;
            vainNanosLeft += MoveSender.REQUIRED_HOLD_NANOS;
        }
        step = Step.IDLE;
        startedAtBytes = tcp.bytesWritten;
        deadline = environment.now() + (tcp.bytesWritten == 0 ? 0 : sampleNanos);
    }

    private boolean isOneWay() {
        return tcp.bytesWritten < tcp.bytesRead / ONE_WAY_RATIO;
    }

    void startCuts() {
        cuts = true;
    }

    /** Whether the peer's count has been right. */
    boolean hasMatched() {
        return hasMatched;
    }

    long sampledBytes() {
        return sampledBytes;
    }

    /** The odds against having named all the cuts by chance. */
    long odds() {
        return odds;
    }

    /** How many writes were cut, or found no turn. It stands still while an answer is due. */
    long writesToCut() {
        return writesToCut;
    }

    boolean hasCutEnough() {
        return cuts && !wantsCuts();
    }

    boolean awaitsAnswer() {
        return step == Step.STANDING || step == Step.OVERTAKEN;
    }

    boolean refusesWrites() {
        return refusesWrites;
    }

    boolean hasHeldForTooLong() {
        return vainNanosLeft <= 0;
    }

    /** See {@link StreamProtocol#plainRoom}. */
    long plainRoom() {
        return plainRoom;
    }

    /** A round can't start before the agent's earlier bytes are with the kernel, and that wakes the stream anyway. */
    long deadline() {
        return step == Step.IDLE && !outbound.isPlain() ? StreamProtocol.NEVER : deadline;
    }

    void advance() {
        if (step == Step.IDLE && !hasMatched && sampleNanos == SAMPLE_NANOS && isOneWay()) {
            // A long reply has begun, and the peer's writes may be waiting for the check.
            sampleNanos = BRIEF_SAMPLE_NANOS;
            deadline = Math.min(deadline, environment.now() + sampleNanos);
        }
        if (environment.now() < deadline()) {
            return;
        }
        if (step == Step.IDLE) {
            link.sendControl(FrameType.COUNT, tcp.bytesWritten);
            stand(0, 1);
        } else {
            vainNanosLeft -= holdNanos;
            holdNanos = Math.min(2 * holdNanos, LONGEST_HOLD_NANOS);
            overtake();
        }
    }

    /**
     * For a write to a stream that is on TCP. Returns how many bytes it has sent itself, {@link StreamProtocol#PLAIN}
     * or {@link StreamProtocol#HELD}.
     *
     * @param room the most that it may send
     */
    long write(Source source, boolean mayWait, long room) {
        plainRoom = Long.MAX_VALUE;
        long result = admit(source, mayWait, room);
        if (result == StreamProtocol.PLAIN) {
            endOfLastWrite = tcp.bytesWritten + Math.min(source.remaining(), Math.min(room, plainRoom));
        }
        return result;
    }

    /** To be called after each plain write. One from several buffers may be short although the socket has room. */
    void wrotePlain() {
        wasTcpFull = wasTcpFull || (tcp.bytesWritten < endOfLastWrite && !tcp.socket.hasRoom());
    }

    private long admit(Source source, boolean mayWait, long room) {
        long length = source.remaining();
        insists |= length > BULK_BYTES || wasTcpFull;
        if (step == Step.STANDING && length > 0 && !passes(length, mayWait)) {
            refusesWrites = true;
            return StreamProtocol.HELD;
        }
        if (step == Step.IDLE && wantsToCut(length)) {
            writesToCut++;
        }
        if (step != Step.IDLE || length == 0 || (hasMatched && !mayCut(length))) {
            return StreamProtocol.PLAIN;
        }
        if (length > Tail.CAPACITY && !(insists && mayHold(mayWait))) {
            // The stream is most likely to stand still behind the write's last bytes.
            plainRoom = length - Tail.CAPACITY;
            return StreamProtocol.PLAIN;
        }
        int piece = (int) Math.min(length, Tail.CAPACITY);
        boolean isSure = piece <= room && !outbound.isShut() && tcp.socket.hasRoom() && !tcp.socket.isBroken();
        return isSure ? sendSample(source, piece, mayWait) : StreamProtocol.PLAIN;
    }

    private boolean wantsCuts() {
        return cuts && (odds < StreamCheck.ENOUGH_ODDS || sampledBytes < StreamCheck.ENOUGH_SAMPLED_BYTES);
    }

    private boolean wantsToCut(long length) {
        return wantsCuts() && length >= MIN_CUT_BYTES;
    }

    private boolean mayCut(long length) {
        return wantsToCut(length) && cutsUnderWay.get() < MAX_CUTS_UNDER_WAY;
    }

    private long sendSample(Source source, int piece, boolean mayWait) {
        long start = tcp.bytesWritten;
        // Behind unsent bytes, the sample might arrive in parts, and the peer would name the first of them.
        boolean isCut = mayCut(piece) && tcp.socket.unsentBytes() == 0;
        int first = piece;
        if (isCut) {
            environment.randomize(random);
            first = 1 + Math.floorMod(random.high(), piece - 1);
        }
        // COUNT goes first. Otherwise a quick peer's reply comes before its count, and the next request voids the
        // round.
        link.sendControl(FrameType.COUNT, start + (isCut ? 1 : first));
        outbound.sendPlain(source, first, sample);
        stand(sample.lengthUpTo(start + first) < first ? 0 : first, isCut ? piece - 1 : 1);
        if (first == piece
                || source.remaining() > piece - first
                || !tcp.socket.hasRoom()
                || !passes(piece - first, mayWait)) {
            return first;
        }
        outbound.sendPlain(source, piece - first, null);
        return piece;
    }

    private void stand(int sampled, int places) {
        step = Step.STANDING;
        deadline = StreamProtocol.NEVER;
        askedAt = environment.now();
        offset = tcp.bytesWritten;
        sampleBytes = sampled;
        placesToCut = places;
        if (places > 1) {
            cutsUnderWay.incrementAndGet();
        }
        if (!outbound.isPlain()) {
            overtake();
        }
    }

    /** Whether a write may go to the kernel while the stream stands. Unless it is corked, that ends the round. */
    private boolean passes(long length, boolean mayWait) {
        if (step == Step.STANDING && (insists || placesToCut > 1)) {
            if (deadline == StreamProtocol.NEVER) {
                deadline = environment.now() + holdNanos;
            }
            if (tcp.bytesWritten + length - offset <= MAX_CORKED_BYTES && tryCork()) {
                return true;
            }
            if (mayHold(mayWait)) {
                return false;
            }
        }
        overtake();
        return true;
    }

    private boolean tryCork() {
        isCorked = isCorked || (tcp.socket.unsentBytes() == 0 && tcp.socket.tryCork());
        return isCorked;
    }

    /** A non-blocking write is refused only in a stream whose program has to reckon with a full socket. */
    private boolean mayHold(boolean mayWait) {
        return mayWait || wasTcpFull || tcp.bytesWritten - startedAtBytes >= MoveSender.TCP_BYTES_BEFORE_FULL;
    }

    private void overtake() {
        insists |= ++voidRounds >= VOID_ROUNDS_TO_INSIST;
        release(Step.OVERTAKEN);
    }

    private void release(Step next) {
        if (awaitsAnswer() && placesToCut > 1 && next != Step.OVERTAKEN) {
            cutsUnderWay.decrementAndGet();
        }
        step = next;
        deadline = StreamProtocol.NEVER;
        refusesWrites = false;
        if (isCorked) {
            isCorked = false;
            tcp.socket.uncork();
        }
    }

    /** Takes the answer to COUNT, and tells the peer what came of it. */
    Finding counted(long count, long peersSampleBytes) throws ProtocolViolation {
        if (!awaitsAnswer()) {
            throw new ProtocolViolation("it sent a count that nobody had asked for");
        }
        // The kernel lets corked bytes go after 200 ms, and for a shutdown.
        boolean hasStood =
                step == Step.STANDING && (!isCorked || tcp.bytesWritten - tcp.socket.unsentBytes() == offset);
        if (isCorked && !hasStood) {
            long heldSince = deadline - holdNanos;
            vainNanosLeft -= environment.now() - heldSince;
        }
        // A peer that serves a crowd will be as slow the next time.
        holdNanos = Math.max(holdNanos, Math.min(2 * (environment.now() - askedAt), LONGEST_HOLD_NANOS));
        release(Step.IDLE);
        if (!hasStood) {
            link.sendControl(FrameType.COMPARED, 0);
            if (!hasMatched) {
                deadline = environment.now() + (voidRounds < VOID_ROUNDS_TO_SKIP_SAMPLE ? sampleNanos : 0);
            }
            return Finding.VOID;
        }
        if (count != offset) {
            return Finding.DIFFERENT;
        }
        hasMatched = true;
        int common = peersSampleBytes >= sampleBytes ? sampleBytes : 0;
        if (common > 0) {
            sampledBytes += common;
            sample.addLastTo(digest, common);
            odds = Math.min(StreamCheck.ENOUGH_ODDS, odds * placesToCut);
        }
        link.sendControl(FrameType.COMPARED, odds, common, 0);
        return Finding.SAME;
    }

    void end() {
        plainRoom = Long.MAX_VALUE;
        release(Step.OVER);
    }
}
