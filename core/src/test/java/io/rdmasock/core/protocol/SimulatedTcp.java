package io.rdmasock.core.protocol;

import io.rdmasock.core.wire.Commit;
import java.nio.ByteBuffer;

/** One end of a TCP connection with small buffers, whose segments travel only when told to. */
final class SimulatedTcp implements Tcp {
    final int bufferBytes;
    private final ByteFifo unsent;
    private final ByteFifo unread;

    SimulatedTcp peer;
    boolean hasZeroLinger;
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

    SimulatedTcp(int bufferBytes) {
        this.bufferBytes = bufferBytes;
        unsent = new ByteFifo(bufferBytes);
        unread = new ByteFifo(bufferBytes);
    }

    @Override
    public int read(ByteBuffer target, int index, int length) {
        Simulation.forbid(closed, "read after close");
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
        Simulation.forbid(closed, "write after close");
        if (broken || outputShut) {
            return error != 0 ? takeError() : BROKEN_PIPE;
        }
        int count = Math.min(length, bufferBytes - unsent.size());
        unsent.add(source, index, count);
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
        return broken;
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
        return bufferBytes - unsent.size() >= Commit.BYTES || broken || outputShut;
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
        int count = Math.min(Math.min(limit, unsent.size()), bufferBytes - peer.unread.size());
        unsent.moveTo(peer.unread, count);
        return count > 0;
    }
}
