package io.rdmasock.core.protocol;

import static java.util.Objects.requireNonNull;

import io.rdmasock.core.link.ByteQueue;
import io.rdmasock.core.link.Environment;
import io.rdmasock.core.link.LinkStream;
import io.rdmasock.core.link.Sink;
import io.rdmasock.core.wire.Commit;
import io.rdmasock.core.wire.Resume;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The direction from the peer to this end's application. Bytes that the agent had to take ahead of the application
 * wait in the read-ahead queue, which is always read first.
 */
final class Inbound {
    /** The agent reads this far ahead to reach a COMMIT; past that, the move waits for the application. */
    private static final int MAX_READ_AHEAD = 8 << 20;

    /**
     * Each move can add a replay to the read-ahead queue, so the next move waits until the application has read most of
     * it.
     */
    private static final int MAX_UNREAD_TO_ARM = 1 << 20;

    /**
     * Bytes that may be the start of a COMMIT wait this long for its rest. They may as well be payload that no more
     * bytes follow, if the link died with the sender's ABORT.
     */
    private static final long PREFIX_NANOS = TimeUnit.MILLISECONDS.toNanos(800);

    /** Payload does not match this much of a random nonce. */
    private static final int SURE_PREFIX_BYTES = 8;

    /** Heartbeats beyond one a second, and these, are a flood that would keep the reactor busy. */
    private static final int SPARE_HEARTBEATS = 64;

    enum Route {
        TCP,
        /** On TCP, where a COMMIT may come. */
        ARMED,
        /** Committed: the next bytes on TCP are heartbeats, and then RESUME. */
        LINK,
        REPLAY,
        FAILED
    }

    private final CountingTcp tcp;
    private final Environment environment;
    private final ByteQueue readAheadQueue;

    /** Bytes from TCP on their way to being examined or dropped. */
    private final ByteQueue transit;

    private Route route = Route.TCP;
    private int failure;
    private boolean sawEnd;
    private boolean sawError;

    /** The part of a COMMIT or RESUME that has arrived; null until the first link. */
    private @Nullable ByteBuffer header;

    private int headerBytes;

    /** How many of the header's bytes the application has been given as payload. */
    private int releasedBytes;

    private long releaseAt = StreamProtocol.NEVER;

    /** While bytes are sampled, the agent reads ahead to this TCP offset. */
    private long sampleUpTo;

    private boolean hasMoved;
    private long committedAt;
    private long heartbeats;

    /** The move whose COMMIT would come next. Null until the first link. */
    private @Nullable MoveReceiver armed;

    /**
     * While {@link #hasOrphan}, this is an announced move whose link has ended, and whose offset lies beyond that of
     * the armed move. An unproven peer can name an offset that the stream never reaches, and that must not keep later
     * links from moving.
     */
    private @Nullable MoveReceiver orphan;

    private boolean hasOrphan;

    /** The link of the move under way, for as long as that link lasts. */
    private @Nullable LinkProtocol linkProtocol;

    private long deliveredByLink;

    /** Whether the link has delivered all that the peer wrote to it, so that a FIN needs no RESUME before it. */
    private boolean isWhole;

    private long replayToDrop;
    private long replayToKeep;

    /** The TCP offset at which the latest replay ends. The stream is not whole if it ends sooner. */
    private long replayEnd;

    /** Set while a thread waits on the TCP socket alone. It would never wake if the agent took the bytes. */
    boolean readerInKernel;

    /** Set once the application has closed: payload that still comes has to be noticed, and answered with a reset. */
    boolean closed;

    /** Set once the application has shut its input down. */
    boolean shut;
    /** Set once the peer has closed or is exiting. Its process can't wait long for its last bytes to be taken. */
    boolean peerClosed;

    Inbound(CountingTcp tcp, Environment environment) {
        this.tcp = tcp;
        this.environment = environment;
        readAheadQueue = new ByteQueue(environment);
        transit = new ByteQueue(environment);
    }

    /** Allocates all that moves need, so that they can't fail for lack of heap. */
    void prepareForMoves() {
        if (header == null) {
            armed = new MoveReceiver();
            orphan = new MoveReceiver();
            header = ByteBuffer.allocate(Commit.BYTES).order(ByteOrder.LITTLE_ENDIAN);
        }
    }

    Route route() {
        return route;
    }

    /** Whether the TCP connection is over for the other direction too. */
    boolean hasTcpBroken() {
        return sawError || route == Route.FAILED;
    }

    int failure() {
        return failure;
    }

    /** Whether the kernel alone knows what the application reads next. */
    boolean isPlain() {
        return route == Route.TCP && readAheadQueue.isEmpty() && !isSampling();
    }

    /** Has the agent read for the application, and keep the latest bytes in {@code tail}. Null ends that. */
    void sampleInto(@Nullable Tail tail) {
        tcp.readTail = tail;
        sampleUpTo = 0;
    }

    void readAheadTo(long offset) {
        sampleUpTo = offset;
    }

    private boolean isSampling() {
        return tcp.readTail != null && !sawEnd && !shut;
    }

    private boolean wantsSample() {
        return isSampling() && (readAheadQueue.isEmpty() || (tcp.bytesRead < sampleUpTo && roomToReadAhead() > 0));
    }

    /** Whether the link alone has what the application reads next. */
    boolean allowsFastPath() {
        return link() != null && readAheadQueue.isEmpty() && !hasWholeResume();
    }

    /** Null unless the direction is on a link. */
    private @Nullable LinkStream link() {
        return route == Route.LINK && linkProtocol != null ? linkProtocol.link : null;
    }

    long unreadBytes() {
        LinkStream link = link();
        return readAheadQueue.remaining() + (link == null ? 0 : link.unread());
    }

    long read(Sink sink) {
        long total = readAheadQueue.isEmpty() ? 0 : readAheadQueue.drainTo(sink, sink.remaining());
        LinkStream link = link();
        return link == null ? total : total + link.read(sink, sink.remaining());
    }

    /** Whether the process has room for what is unread on the link. Otherwise that stays there until it is read. */
    boolean mayDetach() {
        LinkStream link = link();
        return link == null || link.unread() <= readAheadRoom();
    }

    /** Whether the link has bytes whose COMMIT is waking a thread that waits on the socket. The peer may have died. */
    boolean isAboutToFindCommit() {
        return route == Route.ARMED && readerInKernel && linkProtocol != null && linkProtocol.link.hasBytes();
    }

    /** Whether RESUME has come, and waits for the link's last bytes to arrive or to be read. */
    boolean hasWholeResume() {
        return route == Route.LINK && headerBytes == Resume.BYTES;
    }

    /** A stream that is ending has to tell the peer's unread bytes from later ones, and frees them soon. */
    private long readAheadRoom() {
        return closed || shut || peerClosed ? Long.MAX_VALUE : readAheadQueue.room();
    }

    /** Whether the end of the TCP stream, if it came now, would cut a replay short. */
    boolean isInReplay() {
        return tcp.bytesRead < replayEnd && !shut;
    }

    /** Whether the peer has written to TCP since it left a link. */
    boolean hasReadPastReplay() {
        return route == Route.TCP && replayEnd > 0 && tcp.bytesRead > replayEnd;
    }

    /** Starts to look for a COMMIT at the offset. Returns false if this move can't be made. */
    boolean expectCommit(LinkProtocol by, long move, long offset) {
        // An offset that was read past means that the sender gave up, and its plain bytes overtook its MARK.
        if (offset < tcp.bytesRead || (hasMoved && readAheadQueue.remaining() > MAX_UNREAD_TO_ARM)) {
            return false;
        }
        if (route == Route.ARMED
                && linkProtocol == null
                && !hasOrphan
                && offset <= requireNonNull(armed).offset - Commit.BYTES) {
            swapWithOrphan();
        } else if (route != Route.TCP) {
            return false;
        }
        requireNonNull(armed).expect(move, offset, environment);
        linkProtocol = by;
        route = Route.ARMED;
        return true;
    }

    private void swapWithOrphan() {
        MoveReceiver other = orphan;
        orphan = armed;
        armed = other;
        hasOrphan = !hasOrphan;
    }

    /**
     * Returns the move for which ARMED has to be sent now, if there is one. There is room for only one orphan, so
     * beside it a move is announced only when the stream has reached its offset. The next bytes then decide that move.
     */
    @Nullable
    MoveReceiver takeAnnouncement() {
        MoveReceiver move = armed;
        if (route != Route.ARMED || move == null || move.isAnnounced || (hasOrphan && bytesBeforeMark() > 0)) {
            return null;
        }
        move.isAnnounced = true;
        return move;
    }

    /** Only the link that started a move may abort it, because a later link has proved nothing yet. */
    @SuppressWarnings("ReferenceEquality")
    void abort(LinkProtocol by, long move) {
        if (route == Route.ARMED && by == linkProtocol && requireNonNull(armed).move == move) {
            disarm();
        }
    }

    /** When {@link #releasePrefixIfDue} is due. */
    long deadline() {
        return route == Route.ARMED && !readerInKernel ? releaseAt : StreamProtocol.NEVER;
    }

    /** To be called just after {@link #pollTcp}, so that a pause of this process is not taken for one of the stream. */
    void releasePrefixIfDue() {
        if (deadline() != StreamProtocol.NEVER && environment.now() >= releaseAt) {
            releasePrefix();
        }
    }

    private void releasePrefix() {
        readAheadQueue.takeFrom(requireNonNull(header), releasedBytes, headerBytes - releasedBytes);
        releasedBytes = headerBytes;
        releaseAt = StreamProtocol.NEVER;
    }

    private void disarm() {
        releasePrefix();
        headerBytes = 0;
        releasedBytes = 0;
        linkProtocol = null;
        if (hasOrphan) {
            swapWithOrphan();
        } else {
            route = Route.TCP;
        }
    }

    /** Takes the rest of the link's bytes. A replay will bring those that the link did not deliver. */
    void detach() {
        LinkProtocol current = linkProtocol;
        if (current == null) {
            return;
        }
        if (route == Route.LINK) {
            current.link.readAhead(readAheadQueue);
            deliveredByLink = current.link.consumed();
            isWhole = current.isAllThatPeerWrote(deliveredByLink, sawEnd);
            current.inboundEnded();
        } else if (route == Route.ARMED && !requireNonNull(armed).isAnnounced) {
            disarm();
        }
        linkProtocol = null;
    }

    /** Whether the protocol has a use for bytes from TCP. */
    boolean wantsTcp() {
        return switch (route) {
            case TCP ->
                !sawEnd
                        && (closed
                                ? readAheadQueue.isEmpty()
                                : ((peerClosed && isInReplay()) || wantsSample()) && !readerInKernel);
            case ARMED -> !readerInKernel && (bytesBeforeMark() == 0 || roomToReadAhead() > 0);
            case LINK -> !hasWholeResume();
            case REPLAY -> true;
            case FAILED -> false;
        };
    }

    /** Whether the protocol expects bytes from TCP now, so that looking for them is worth a system call. */
    boolean expectsTcp() {
        return route == Route.LINK ? linkProtocol == null || linkProtocol.peerLeft() || hasWholeResume() : wantsTcp();
    }

    void pollTcp() {
        int result = hasWholeResume() ? takeResume() : 1;
        while (result > 0 && wantsTcp()) {
            result = switch (route) {
                case ARMED -> bytesBeforeMark() > 0 ? readUpToMark() : readCommit();
                case LINK -> headerBytes == 0 ? readHeartbeat() : readResume();
                case REPLAY -> readReplay();
                case TCP, FAILED ->
                    readAheadQueue.readFrom(
                            tcp,
                            closed ? 1 : Math.max(1, wantsSample() ? roomToReadAhead() : replayEnd - tcp.bytesRead));
            };
        }
        if (result <= 0 && result != Tcp.WOULD_BLOCK) {
            ended(result);
        }
    }

    private long bytesBeforeMark() {
        return Math.max(0, requireNonNull(armed).offset - tcp.bytesRead);
    }

    /** Other connections may have taken the room since {@link #wantsTcp} found some. */
    private int readUpToMark() {
        return readAheadQueue.readFrom(tcp, Math.max(1, Math.min(bytesBeforeMark(), roomToReadAhead())));
    }

    /** At least one byte if nothing is queued, since the application reads only from the queue. */
    private long roomToReadAhead() {
        long room = Math.min(MAX_READ_AHEAD - readAheadQueue.remaining(), readAheadRoom());
        return readAheadQueue.isEmpty() ? Math.max(1, room) : room;
    }

    private int readHeader(int size) {
        int result = transit.readFrom(tcp, size - headerBytes);
        if (result > 0) {
            transit.moveTo(requireNonNull(header), headerBytes, result);
            headerBytes += result;
        }
        return result;
    }

    private int readCommit() {
        int result = readHeader(Commit.BYTES);
        MoveReceiver move = requireNonNull(armed);
        ByteBuffer seen = requireNonNull(header);
        MoveReceiver.Finding finding = move.examine(seen, headerBytes);
        if (finding == MoveReceiver.Finding.PAYLOAD) {
            disarm();
        } else if (finding == MoveReceiver.Finding.UNDECIDED) {
            if (headerBytes >= SURE_PREFIX_BYTES) {
                releaseAt = StreamProtocol.NEVER;
            } else if (headerBytes > releasedBytes && releaseAt == StreamProtocol.NEVER) {
                releaseAt = environment.now() + PREFIX_NANOS;
            }
        } else if (releasedBytes > 0) {
            // The application has been given a part of this COMMIT, so its stream is not whole.
            tcp.socket.reset();
            return Tcp.RESET;
        } else {
            headerBytes = 0;
            releaseAt = StreamProtocol.NEVER;
            hasMoved = true;
            committedAt = environment.now();
            heartbeats = 0;
            deliveredByLink = 0;
            isWhole = false;
            // The true sender has moved short of the orphan's offset, so the orphan was not its move.
            hasOrphan = false;
            route = Route.LINK;
            if (linkProtocol != null) {
                linkProtocol.inboundCommitted(move.move, move.nonce.readFrom(seen, Commit.SENDERS_NONCE));
            }
        }
        return result;
    }

    /** Any other byte is the first of RESUME. */
    private int readHeartbeat() {
        int result = readHeader(1);
        if (result <= 0 || requireNonNull(header).get(0) != Heartbeat.BYTE) {
            return result;
        }
        headerBytes = 0;
        tcp.heartbeatsRead++;
        long seconds = TimeUnit.NANOSECONDS.toSeconds(environment.now() - committedAt);
        return ++heartbeats > seconds + SPARE_HEARTBEATS ? Tcp.RESET : result;
    }

    private int readResume() {
        int result = readHeader(Resume.BYTES);
        return headerBytes < Resume.BYTES ? result : takeResume();
    }

    private int takeResume() {
        ByteBuffer resume = requireNonNull(header);
        LinkProtocol current = linkProtocol;
        if (current != null) {
            current.poll();
            if (current.isStillToDeliver(Resume.from(resume)) || !mayDetach()) {
                return Tcp.WOULD_BLOCK;
            }
        }
        headerBytes = 0;
        detach();
        // The peer's next write must not wait for this under Nagle's algorithm.
        tcp.socket.acknowledgeNow();
        if (!Resume.isValid(resume, deliveredByLink)) {
            return Tcp.RESET;
        }
        replayToDrop = deliveredByLink - Resume.from(resume);
        replayToKeep = Resume.to(resume) - deliveredByLink;
        replayEnd = tcp.bytesRead + replayToDrop + replayToKeep;
        route = replayToDrop + replayToKeep > 0 ? Route.REPLAY : Route.TCP;
        return Resume.BYTES;
    }

    /**
     * Runs ahead of the application, so that a sender that wants to exit never waits for a slow reader. If the process
     * has no room for that, the application reads the rest from TCP itself.
     */
    private int readReplay() {
        int result;
        if (replayToDrop > 0) {
            result = transit.readFrom(tcp, replayToDrop);
            transit.clear();
            replayToDrop -= Math.max(result, 0);
        } else {
            long room = Math.min(replayToKeep, readAheadRoom());
            result = room == 0 ? Tcp.WOULD_BLOCK : readAheadQueue.readFrom(tcp, room);
            replayToKeep = room == 0 ? 0 : replayToKeep - Math.max(result, 0);
        }
        if (replayToDrop + replayToKeep == 0) {
            route = Route.TCP;
        }
        return result;
    }

    private void ended(int result) {
        // What has come of a COMMIT that was cut short must not pass for payload.
        while (route == Route.ARMED && result == 0 && !mayHaveCutCommit()) {
            disarm();
        }
        sawEnd = true;
        sawError |= result < 0;
        if (route == Route.LINK && linkProtocol != null) {
            linkProtocol.poll();
            detach();
        }
        if (route == Route.LINK && headerBytes == 0 && isWhole && (result == 0 || tcp.hasError())) {
            // The stream ends as a plain one does, and its next call gets the error, if there is one.
            route = Route.TCP;
            return;
        }
        if (result < 0 || route != Route.TCP || (peerClosed && isInReplay())) {
            // After COMMIT, an end that comes before the replay is whole means that the sender died with bytes unsent.
            detach();
            failure = result < 0 ? result : Tcp.RESET;
            route = Route.FAILED;
        }
    }

    private boolean mayHaveCutCommit() {
        return headerBytes >= SURE_PREFIX_BYTES || (headerBytes > 0 && tcp.wasReset());
    }

    /** Whether the peer's agent can put no more bytes of its own on TCP. */
    boolean isFreeOfAgentBytes() {
        return route == Route.TCP || route == Route.FAILED;
    }

    void discard() {
        readAheadQueue.clear();
        transit.clear();
    }
}
