package io.rdmasock.core.stress;

import io.rdmasock.core.protocol.Tcp;
import io.rdmasock.core.wire.Commit;
import java.nio.ByteBuffer;

/** One end of a TCP connection on the heap, with room for a move's few bytes. For one thread at a time. */
final class StressTcp implements Tcp {
    private final ByteBuffer received = ByteBuffer.allocate(2 * Commit.BYTES);
    private int readBytes;

    final StressTcp peer;

    StressTcp() {
        peer = new StressTcp(this);
    }

    private StressTcp(StressTcp peer) {
        this.peer = peer;
    }

    @Override
    public int read(ByteBuffer target, int index, int length) {
        int count = Math.min(length, received.position() - readBytes);
        target.put(index, received, readBytes, count);
        readBytes += count;
        return count == 0 ? WOULD_BLOCK : count;
    }

    @Override
    public int write(ByteBuffer source, int index, int length) {
        peer.received.put(source.slice(index, length));
        return length;
    }

    @Override
    public long fixedSendBufferBytes() {
        return Long.MAX_VALUE;
    }

    @Override
    public boolean hasRoom() {
        return true;
    }

    @Override
    public boolean isBroken() {
        return false;
    }

    @Override
    public void acknowledgeNow() {}

    @Override
    public int unreadBytes() {
        return received.position() - readBytes;
    }

    @Override
    public int unsentBytes() {
        return 0;
    }

    @Override
    public boolean tryCork() {
        return false;
    }

    @Override
    public void uncork() {}

    @Override
    public void disableNagle() {}

    @Override
    public long synStamp() {
        return 1;
    }

    @Override
    public boolean hasOwnStampOffset() {
        return true;
    }

    @Override
    public void shutdownInput() {
        throw new UnsupportedOperationException("a stress test never ends its connection");
    }

    @Override
    public void shutdownOutput() {
        throw new UnsupportedOperationException("a stress test never ends its connection");
    }

    @Override
    public void reset() {
        throw new UnsupportedOperationException("a stress test never ends its connection");
    }

    @Override
    public boolean resetsOnClose() {
        throw new UnsupportedOperationException("a stress test never ends its connection");
    }

    @Override
    public void resetIfUnread() {
        throw new UnsupportedOperationException("a stress test never ends its connection");
    }

    @Override
    public boolean isDelivered() {
        throw new UnsupportedOperationException("a stress test never ends its connection");
    }
}
