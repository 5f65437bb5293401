package io.rdmasock.core.protocol;

import static java.util.Objects.requireNonNull;

import io.rdmasock.core.common.NotInlined;
import io.rdmasock.core.wire.FrameType;
import io.rdmasock.core.wire.RecordLayout;
import java.nio.ByteBuffer;

/**
 * Puts records on a shared link. While the link has credits, each submission goes out at once. Otherwise the sublinks
 * wait in a queue and take turns, and their records are packed into full frames. Guarded by the {@link Multiplexer}.
 */
final class RecordSender {
    /** A closed sublink keeps its memory until its CLOSE is sent, and answers would keep those from being sent. */
    private static final int MAX_DUE_CLOSES = 64;

    /** These go ahead of all frames, so that an ANSWER arrives before its sublink's first frame. */
    final HandshakeQueue handshakes = new HandshakeQueue();

    private final FrameChannel frames;
    private final SublinkTable table;
    private final boolean isConnector;
    private final SublinkQueue waiting = new SublinkQueue();
    private int sentWithLastRecord;
    private int dueCloses;

    RecordSender(FrameChannel frames, SublinkTable table, boolean isConnector) {
        this.frames = frames;
        this.table = table;
        this.isConnector = isConnector;
    }

    void closeIsDue() {
        dueCloses++;
    }

    /** Whether the listener leaves further joins unanswered for now. */
    boolean holdsJoinsBack() {
        return !isConnector && dueCloses > MAX_DUE_CLOSES;
    }

    /** Queues the sublink if it has a record to send. */
    void add(Sublink sublink) {
        if (sublink.hasFrameToForward() || (sublink.isClosed && !sublink.hasSentClose)) {
            waiting.add(sublink.number);
        }
    }

    @NotInlined
    void flush() {
        frames.queue.beginBatch();
        while ((!waiting.isEmpty() || !handshakes.isEmpty()) && frames.maySendPayload()) {
            int start = frames.nextBodyIndex();
            int length = pack(start, start + frames.maxBodyBytes()) - start;
            frames.send(FrameType.DATA, length, length);
            sentWithLastRecord = frames.sent();
        }
        frames.acknowledgeIfDue();
        frames.queue.endBatch();
    }

    boolean hasUnacknowledgedRecords() {
        return sentWithLastRecord - frames.credited() > 0 || !waiting.isEmpty() || !handshakes.isEmpty();
    }

    /** Returns where the last record ends. */
    private int pack(int start, int limit) {
        int at = start;
        while (!handshakes.isEmpty()) {
            int end = at + RecordLayout.BODY + handshakes.length();
            if (end > limit) {
                return at;
            }
            packHandshake(at);
            at = end;
        }
        while (!waiting.isEmpty()) {
            Sublink next = requireNonNull(table.get(waiting.first()));
            int length = next.hasFrameToForward() ? next.lengthToForward() : 0;
            if (at + RecordLayout.BODY + length > limit) {
                break;
            }
            waiting.removeFirst();
            packRecordOf(next, at, length);
            at += RecordLayout.BODY + length;
        }
        return at;
    }

    private void packHandshake(int at) {
        putHeader(at, isConnector ? RecordLayout.JOIN : RecordLayout.ANSWER, handshakes.number(), handshakes.length());
        handshakes.removeTo(frames.outgoing, at + RecordLayout.BODY);
        if (!isConnector) {
            table.handshakeEnded();
        }
    }

    private void packRecordOf(Sublink sublink, int at, int length) {
        if (sublink.hasFrameToForward()) {
            putHeader(at, RecordLayout.FRAME, sublink.number, length);
            sublink.forwardTo(frames.outgoing, at + RecordLayout.BODY, length);
            add(sublink);
            return;
        }
        putHeader(at, RecordLayout.CLOSE, sublink.number, 0);
        sublink.hasSentClose = true;
        dueCloses--;
        sublink.freeMemory();
        if (sublink.isClosedByPeer) {
            table.free(sublink.number);
        }
    }

    private void putHeader(int at, byte kind, int number, int length) {
        ByteBuffer outgoing = frames.outgoing;
        outgoing.putLong(at + RecordLayout.KIND, kind | (long) number << Short.SIZE | (long) length << Integer.SIZE);
    }
}
