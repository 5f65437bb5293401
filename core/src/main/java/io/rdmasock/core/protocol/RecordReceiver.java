package io.rdmasock.core.protocol;

import io.rdmasock.core.wire.FrameType;
import io.rdmasock.core.wire.RecordLayout;
import org.jspecify.annotations.Nullable;

/**
 * Takes the records off a shared link, checks them, and frees their slots at once. Guarded by the {@link Multiplexer},
 * except for {@link #hasWoken}.
 */
final class RecordReceiver {
    final HandshakeQueue handshakes = new HandshakeQueue();

    private final FrameChannel frames;
    private final SublinkTable table;
    private final boolean isConnector;

    /** The sublinks that were armed and have got a record. */
    private final SublinkQueue woken = new SublinkQueue();

    private boolean needsAck;
    private long deliveredFrames;

    RecordReceiver(FrameChannel frames, SublinkTable table, boolean isConnector) {
        this.frames = frames;
        this.table = table;
        this.isConnector = isConnector;
    }

    /**
     * Handles the frames that have arrived, and no more than the peer could have outstanding.
     *
     * @param poller the sublink whose stream is about to take a frame, and needs no wake-up for that one
     */
    void receive(@Nullable Sublink poller) throws ProtocolViolation {
        for (int budget = frames.layout.slots(); budget > 0; budget--) {
            FrameType type = frames.receive(0);
            if (type == null) {
                return;
            }
            if (type == FrameType.DATA) {
                needsAck = true;
                int start = frames.body(frames.length());
                receiveRecords(start, start + frames.length(), poller);
            } else if (type != FrameType.ACK) {
                throw new ProtocolViolation("it sent a frame that a shared link does not carry");
            }
            frames.freeOldest();
        }
    }

    private void receiveRecords(int start, int end, @Nullable Sublink poller) throws ProtocolViolation {
        for (int at = start; at < end; ) {
            int body = at + RecordLayout.BODY;
            int length = body > end ? -1 : frames.incoming.getInt(at + RecordLayout.LENGTH);
            if (length < 0 || length > end - body) {
                throw new ProtocolViolation("it sent a record with a wrong length");
            }
            byte kind = frames.incoming.get(at + RecordLayout.KIND);
            int number = frames.incoming.getChar(at + RecordLayout.SUBLINK);
            if (kind == RecordLayout.FRAME) {
                onFrame(openSublink(number), body, length, poller);
            } else if (kind == RecordLayout.CLOSE) {
                onClose(openSublink(number));
            } else if (kind == (isConnector ? RecordLayout.ANSWER : RecordLayout.JOIN)) {
                onHandshake(number, body, length);
            } else {
                throw new ProtocolViolation("it sent a record of a wrong kind");
            }
            at = body + length;
        }
    }

    private Sublink openSublink(int number) throws ProtocolViolation {
        Sublink sublink = table.get(number);
        if (sublink == null || sublink.isClosedByPeer) {
            throw new ProtocolViolation("it named a sublink that is not open");
        }
        return sublink;
    }

    @SuppressWarnings("ReferenceEquality")
    private void onFrame(Sublink sublink, int body, int length, @Nullable Sublink poller) throws ProtocolViolation {
        if (!sublink.isClosed) {
            sublink.deliver(frames.incoming, body, length);
            deliveredFrames++;
            if (sublink != poller || !sublink.hasOneFrameToTake()) {
                wakeIfArmed(sublink);
            }
        }
    }

    private void onClose(Sublink sublink) {
        sublink.isClosedByPeer = true;
        if (sublink.hasSentClose) {
            table.free(sublink.number);
        } else {
            wakeIfArmed(sublink);
        }
    }

    private void onHandshake(int number, int body, int length) throws ProtocolViolation {
        boolean isExpected = isConnector ? table.answered(number) : table.isFree(number) && table.mayJoin();
        if (!isExpected || length > RecordLayout.MAX_HANDSHAKE_BYTES) {
            throw new ProtocolViolation("it sent a join or an answer that it may not");
        }
        if (!isConnector) {
            table.joined(number);
        }
        handshakes.add(number, frames.incoming, body, length);
    }

    private void wakeIfArmed(Sublink sublink) {
        if (sublink.isArmed) {
            sublink.isArmed = false;
            woken.add(sublink.number);
        }
    }

    long deliveredFrames() {
        return deliveredFrames;
    }

    /** Whether records have come since the last call. */
    boolean takeNeedForAck() {
        boolean needed = needsAck;
        needsAck = false;
        return needed;
    }

    boolean hasWoken() {
        return !woken.isEmpty();
    }

    /** Returns what wakes the next sublink's waiters, if there is one and it is still open. */
    @Nullable
    Runnable takeWoken() {
        Sublink sublink = woken.isEmpty() ? null : table.get(woken.removeFirst());
        return sublink == null ? null : sublink.onFrames;
    }
}
