package io.rdmasock.agent.cli;

import java.io.IOException;
import java.nio.ByteBuffer;

/** Sends bursts of messages that the server sends back, and compares every byte. Owned by one step's thread. */
final class CheckedStream {
    /** More messages than an RDMA link has slots, so that a burst needs credits. */
    private static final int BURST_MESSAGES = 100;
    /** The server answers while a burst is still being written, so a burst has to fit the buffers of plain TCP. */
    private static final int BURST_BYTES = 32 << 10;

    private static final int READ_BYTES = 128 << 10;

    private final ApiSocket socket;
    private final StreamContent content;
    private final ByteBuffer readBuffer;
    /** Where this stream starts in the content. Streams differ in it, so that bytes on the wrong one are noticed. */
    private final long origin;

    private long sent;
    private long checked;

    CheckedStream(ApiSocket socket, StreamContent content, long origin) {
        this.socket = socket;
        this.content = content;
        this.origin = origin;
        readBuffer =
                socket.usesDirectBuffers() ? ByteBuffer.allocateDirect(READ_BYTES) : ByteBuffer.allocate(READ_BYTES);
    }

    /** The bytes that have gone to the server and come back unchanged. */
    long checkedBytes() {
        return checked;
    }

    void exchange(int size) throws IOException {
        sendBurst(size);
        checkAnswer();
    }

    void sendBurst(int size) throws IOException {
        int count = Math.max(1, Math.min(BURST_MESSAGES, BURST_BYTES / size));
        socket.writeFully(Probe.encodeRequest(Probe.ECHO, size, count));
        for (int i = 0; i < count; i++) {
            socket.writeContent(content, origin + sent, size);
            sent += size;
        }
    }

    void checkAnswer() throws IOException {
        while (checked < sent) {
            int count = socket.read(readBuffer.clear().limit((int) Math.min(READ_BYTES, sent - checked)));
            if (count < 0) {
                throw new IOException("the stream ended after " + checked + " of " + sent + " bytes");
            }
            int wrong = readBuffer.flip().mismatch(content.piece(origin + checked, count, readBuffer.isDirect()));
            if (wrong >= 0) {
                throw new IOException("byte " + (checked + wrong) + " of the stream came back changed");
            }
            checked += count;
        }
    }
}
