package io.rdmasock.core.protocol;

import static io.rdmasock.core.link.simulation.Checks.forbid;

import io.rdmasock.core.wire.Commit;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.UnaryOperator;

/** One end of a TCP connection with small buffers, whose segments travel only when told to. */
final class SimulatedTcp implements Tcp {
    private static final int SEGMENT_BYTES = 1448;

    /** A socket that has room takes a write of this length whole, and a segment of this length needs no window. */
    private static final int SHORT_BYTES = Tail.CAPACITY;

    final int bufferBytes;
    private final ByteFifo unsent;
    private final ByteFifo unread;

    SimulatedTcp peer;

    /** No more than {@link #bufferBytes}. */
    int receiveWindowBytes;

    boolean hasZeroLinger;
    long synStamp = 1;
    boolean hasOwnStampOffset = true;
    long writtenBytes;

    /** Gets each segment on its way to the peer, and returns what arrives. It may add a few bytes. */
    UnaryOperator<byte[]> middlebox = UnaryOperator.identity();

    /** Whether a COMMIT may arrive in any parts. A long pause after a short first part resets the connection. */
    boolean splitsCommitsAnywhere;

    long fixedSendBufferBytes = Long.MAX_VALUE;

    /** Runs after each read or write that has transferred bytes, and may throw. */
    Runnable faultPoint = () -> {};

    private boolean outputShut;
    private boolean inputShut;
    private boolean finReceived;
    private boolean closed;
    private boolean broken;
    private boolean resetInFlight;
    private int error;
    private boolean isCorked;
    private int corkedBytes;
    private boolean startsSegment;

    /** The ranges of the stream that arrive in one piece, by their starts. */
    private final NavigableMap<Long, Long> segments = new TreeMap<>();

    SimulatedTcp(int bufferBytes) {
        this.bufferBytes = bufferBytes;
        receiveWindowBytes = bufferBytes;
        unsent = new ByteFifo(bufferBytes + SHORT_BYTES + SEGMENT_BYTES);
        unread = new ByteFifo(bufferBytes + 2 * SHORT_BYTES);
    }

    @Override
    public int read(ByteBuffer target, int index, int length) {
        forbid(closed, "read after close");
        int count = Math.min(length, unread.size());
        unread.moveTo(target, index, count);
        if (count > 0) {
            faultPoint.run();
        }
        if (count > 0 || finReceived) {
            return count;
        }
        return error != 0 ? takeError() : broken || inputShut ? 0 : WOULD_BLOCK;
    }

    @Override
    public int write(ByteBuffer source, int index, int length) {
        forbid(closed, "write after close");
        if (broken || outputShut) {
            return error != 0 ? takeError() : BROKEN_PIPE;
        }
        int count = length <= SHORT_BYTES && hasRoom() ? length : Math.max(0, Math.min(length, room()));
        if (startsSegment && count <= SHORT_BYTES) {
            segments.put(writtenBytes, writtenBytes + count);
        } else if (count == Commit.BYTES && !splitsCommitsAnywhere) {
            segments.put(writtenBytes, writtenBytes + Long.BYTES);
        }
        startsSegment = false;
        unsent.add(source, index, count);
        writtenBytes += count;
        corkedBytes = isCorked ? (corkedBytes + count) % SEGMENT_BYTES : 0;
        if (count > 0) {
            faultPoint.run();
        }
        return count > 0 ? count : WOULD_BLOCK;
    }

    private int takeError() {
        int taken = error;
        error = 0;
        return taken;
    }

    @Override
    public boolean isBroken() {
        // The kernel's POLLHUP also holds after a FIN each way.
        return broken || (outputShut && finReceived);
    }

    @Override
    public void shutdownInput() {
        inputShut = true;
    }

    @Override
    public void shutdownOutput() {
        outputShut = true;
    }

    @Override
    public void reset() {
        if (!closed) {
            sendReset();
        }
    }

    @Override
    public boolean resetsOnClose() {
        return hasZeroLinger;
    }

    @Override
    public void resetIfUnread() {
        if (!unread.isEmpty()) {
            sendReset();
        }
    }

    @Override
    public void acknowledgeNow() {}

    @Override
    public int unreadBytes() {
        return unread.size();
    }

    /** The bytes that are corked, or for which the peer has no room. If there are none, a write starts a segment. */
    @Override
    public int unsentBytes() {
        int count = corked() + Math.max(0, unsent.size() - corked() - peersRoom());
        startsSegment = count == 0;
        return count;
    }

    private int corked() {
        return outputShut || broken ? 0 : corkedBytes;
    }

    /** A kernel's smallest buffer holds far more than can be corked. */
    private int room() {
        return bufferBytes - unsent.size() + corked();
    }

    private int peersRoom() {
        return Math.max(0, peer.receiveWindowBytes - peer.unread.size());
    }

    @Override
    public boolean tryCork() {
        isCorked = true;
        return true;
    }

    @Override
    public void uncork() {
        isCorked = false;
        corkedBytes = 0;
    }

    @Override
    public void disableNagle() {}

    @Override
    public long synStamp() {
        return synStamp;
    }

    @Override
    public boolean hasOwnStampOffset() {
        return hasOwnStampOffset;
    }

    @Override
    public boolean isDelivered() {
        return broken || (unsent.isEmpty() && (!outputShut || peer.finReceived));
    }

    void close(boolean abortive) {
        closed = true;
        outputShut = true;
        if (abortive || !unread.isEmpty()) {
            sendReset();
        }
    }

    private void sendReset() {
        resetInFlight |= !broken;
        broken = true;
        unsent.clear();
    }

    /** The poll events that hold. */
    int ready() {
        boolean readable = !unread.isEmpty() || finReceived || broken || inputShut;
        return (readable ? StreamFlags.READABLE : 0) | (hasRoom() ? StreamFlags.WRITABLE : 0);
    }

    @Override
    public long fixedSendBufferBytes() {
        return fixedSendBufferBytes;
    }

    @Override
    public boolean hasRoom() {
        return room() >= Commit.BYTES || broken || outputShut;
    }

    /** Carries up to {@code limit} bytes, or a FIN or a reset, to the peer. Returns whether there was anything. */
    boolean deliver(int limit) {
        if (resetInFlight) {
            resetInFlight = false;
            peer.error = peer.broken ? peer.error : peer.finReceived ? BROKEN_PIPE : RESET;
            peer.broken = true;
            peer.unsent.clear();
            return true;
        }
        if (broken || peer.broken) {
            return false;
        }
        if (unsent.isEmpty()) {
            boolean fin = outputShut && !peer.finReceived;
            peer.finReceived |= fin;
            return fin;
        }
        if (peer.closed) {
            peer.sendReset();
            return true;
        }
        int count = Math.min(Math.min(limit, unsent.size() - corked()), peersRoom());
        if (count == 0) {
            return false;
        }
        long start = writtenBytes - unsent.size();
        Map.Entry<Long, Long> last = segments.lowerEntry(start + count);
        byte[] segment = new byte
                [last == null
                        ? count
                        : (int) Math.min(unsent.size() - corked(), Math.max(count, last.getValue() - start))];
        segments.headMap(start + count).clear();
        unsent.moveTo(ByteBuffer.wrap(segment), 0, segment.length);
        byte[] arrived = middlebox.apply(segment);
        peer.unread.add(ByteBuffer.wrap(arrived), 0, arrived.length);
        return true;
    }
}
