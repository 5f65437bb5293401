package io.rdmasock.core.stream;

import static java.util.Objects.requireNonNull;

import io.rdmasock.core.handshake.MoveReceiver;
import io.rdmasock.core.handshake.Nonce;
import io.rdmasock.core.handshake.Resume;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/**
 * The direction from the peer to this end's application. Bytes that the agent had to take ahead of the application
 * wait in the inbox, which is always read first.
 */
final class Inbound {
    /** The agent reads this far ahead to reach a COMMIT; past that, the move waits for the application. */
    private static final int MAX_READ_AHEAD = 8 << 20;

    /** Each move can add a replay to the inbox, so the next waits until the application has read most of it. */
    private static final int MAX_UNREAD_TO_ARM = 1 << 20;

    enum Route {
        TCP,
        /** On TCP, where a COMMIT may come. */
        ARMED,
        /** Committed: the next bytes on TCP are RESUME. */
        LINK,
        REPLAY,
        FAILED
    }

    private final Wire wire;
    private final Host host;
    private final ByteQueue inbox;

    /** Bytes from TCP on their way to being examined or dropped. */
    private final ByteQueue transit;

    private Route route = Route.TCP;
    private int failure;
    private boolean sawEnd;

    /** The part of a COMMIT or RESUME that has arrived; null until the first move. */
    private @Nullable ByteBuffer header;

    private int headerBytes;
    private @Nullable MoveReceiver armed;

    /** The session of the move under way, while its link lasts. */
    private @Nullable Session session;

    private long deliveredByLink;
    private long replayToDrop;
    private long replayToKeep;

    /** Set while a thread waits on the TCP socket alone: it would never wake if the agent took the bytes. */
    boolean readerInKernel;

    /** Set once the application has closed: payload that still comes has to be noticed, and answered with a reset. */
    boolean closed;

    Inbound(Wire wire, Host host) {
        this.wire = wire;
        this.host = host;
        inbox = new ByteQueue(host);
        transit = new ByteQueue(host);
    }

    Route route() {
        return route;
    }

    int failure() {
        return failure;
    }

    /** Whether the kernel alone knows what the application reads next. */
    boolean isPlain() {
        return route == Route.TCP && inbox.isEmpty();
    }

    /** Whether the link alone has what the application reads next. */
    boolean isCalm() {
        return route == Route.LINK && session != null && inbox.isEmpty();
    }

    long unreadBytes() {
        return inbox.remaining() + (session == null ? 0 : session.receiver.heldBytes());
    }

    long read(Sink sink) {
        long total = inbox.isEmpty() ? 0 : inbox.drainTo(sink);
        Session current = session;
        if (current != null && route == Route.LINK) {
            total += current.receiver.moveTo(sink, sink.remaining());
            current.frames.setConsumed(current.receiver.receivedBytes() - unreadBytes());
        }
        return total;
    }

    /** Moves unread payload off the link, which frees its slots. */
    void absorb() {
        if (session != null) {
            session.receiver.moveTo(inbox, Long.MAX_VALUE);
        }
    }

    /** Returns the nonce for ARMED, or null if this move can't be made. */
    @Nullable
    Nonce arm(Session by, long move, long offset) {
        // An offset that was read past means that the sender gave up, and its plain bytes overtook its MARK.
        if (route != Route.TCP || offset < wire.bytesRead || inbox.remaining() > MAX_UNREAD_TO_ARM) {
            return null;
        }
        if (header == null) {
            header = ByteBuffer.allocate(MoveReceiver.COMMIT_BYTES).order(ByteOrder.LITTLE_ENDIAN);
        }
        armed = new MoveReceiver(move, offset, host.nonce());
        session = by;
        route = Route.ARMED;
        return armed.expected();
    }

    /** Only the link that armed a move may call it off: a later one has proved nothing yet. */
    @SuppressWarnings("ReferenceEquality")
    void abort(Session by, long move) {
        if (route == Route.ARMED && by == session && requireNonNull(armed).move() == move) {
            disarm();
        }
    }

    private void disarm() {
        inbox.takeFrom(requireNonNull(header), 0, headerBytes);
        headerBytes = 0;
        session = null;
        route = Route.TCP;
    }

    /** Takes nothing more from the link. What it did not deliver, the replay will. */
    void detach() {
        if (session != null) {
            absorb();
            deliveredByLink = session.receiver.receivedBytes();
            if (route == Route.LINK) {
                session.inboundEnded();
            }
            session = null;
        }
    }

    /** Whether the protocol has a use for bytes from TCP. */
    boolean wantsTcp() {
        return switch (route) {
            case TCP -> closed && !sawEnd && inbox.isEmpty();
            case ARMED -> !readerInKernel && (bytesBeforeMark() == 0 || inbox.remaining() < MAX_READ_AHEAD);
            case LINK, REPLAY -> true;
            case FAILED -> false;
        };
    }

    /** Whether such bytes are to be expected now, so that looking for them is worth a system call. */
    boolean expectsTcp() {
        return route == Route.LINK ? session == null || session.peerLeft() : wantsTcp();
    }

    void pollTcp() {
        int result = 1;
        while (result > 0 && wantsTcp()) {
            result = switch (route) {
                case ARMED -> bytesBeforeMark() > 0 ? inbox.readFrom(wire, bytesBeforeMark()) : readCommit();
                case LINK -> readResume();
                case REPLAY -> readReplay();
                case TCP, FAILED -> inbox.readFrom(wire, 1);
            };
        }
        if (result <= 0 && result != Tcp.WOULD_BLOCK) {
            ended(result);
        }
    }

    private long bytesBeforeMark() {
        return Math.max(0, requireNonNull(armed).offset() - wire.bytesRead);
    }

    private int readHeader(int size) {
        int result = transit.readFrom(wire, size - headerBytes);
        if (result > 0) {
            transit.moveTo(requireNonNull(header), headerBytes, result);
            headerBytes += result;
        }
        return result;
    }

    private int readCommit() {
        int result = readHeader(MoveReceiver.COMMIT_BYTES);
        MoveReceiver move = requireNonNull(armed);
        ByteBuffer seen = requireNonNull(header);
        MoveReceiver.Finding finding = move.examine(seen, headerBytes);
        if (finding == MoveReceiver.Finding.PAYLOAD) {
            disarm();
        } else if (finding == MoveReceiver.Finding.COMMIT) {
            headerBytes = 0;
            deliveredByLink = 0;
            route = Route.LINK;
            if (session != null) {
                session.inboundCommitted(move.move(), MoveReceiver.sendersNonce(seen));
            }
        }
        return result;
    }

    private int readResume() {
        int result = readHeader(Resume.BYTES);
        if (headerBytes < Resume.BYTES) {
            return result;
        }
        headerBytes = 0;
        detach();
        Resume resume = Resume.decode(requireNonNull(header), deliveredByLink);
        if (resume == null) {
            return Tcp.RESET;
        }
        replayToDrop = deliveredByLink - resume.from();
        replayToKeep = resume.to() - deliveredByLink;
        route = resume.to() > resume.from() ? Route.REPLAY : Route.TCP;
        return result;
    }

    /** Runs ahead of the application, so that a sender that wants to exit never waits for a slow reader. */
    private int readReplay() {
        int result;
        if (replayToDrop > 0) {
            result = transit.readFrom(wire, replayToDrop);
            transit.clear();
            replayToDrop -= Math.max(result, 0);
        } else {
            result = inbox.readFrom(wire, replayToKeep);
            replayToKeep -= Math.max(result, 0);
        }
        if (replayToDrop + replayToKeep == 0) {
            route = Route.TCP;
        }
        return result;
    }

    private void ended(int result) {
        // A FIN never cuts a COMMIT short, but a reset can.
        if (route == Route.ARMED && result == 0) {
            disarm();
        }
        sawEnd = true;
        if (result < 0 || route != Route.TCP) {
            // After COMMIT, an end that comes before the replay is whole means that the sender died with bytes unsent.
            detach();
            failure = result < 0 ? result : Tcp.RESET;
            route = Route.FAILED;
        }
    }

    /** Whether the peer's agent can put no more bytes of its own on TCP. */
    boolean isSettled() {
        return route == Route.TCP || route == Route.FAILED;
    }

    void discard() {
        inbox.clear();
    }
}
