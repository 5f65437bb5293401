package io.rdmasock.agent.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rdmasock.core.engine.Engine;
import io.rdmasock.core.metrics.ConnectionSnapshot;
import io.rdmasock.core.wire.AddressPair;
import java.io.ByteArrayOutputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;

/**
 * One connection between a measuring client and its server, and the client's requests on it.
 *
 * <pre>
 * request:  | kind u8 | size u32 | count u64 |, big-endian; then what the kind says
 * </pre>
 */
final class Probe implements Closeable {
    static final int MAX_SIZE = 64 << 20;
    /** Changes with the requests, so that two releases fail clearly rather than measure nonsense. */
    static final String GREETING = "rdma-sock probe 1";

    /** Each of count messages is sent back. */
    static final byte ECHO = 1;
    /** Count messages follow, and the answer is the best rate, as a double, in any tenth of them. */
    static final byte STREAM = 2;
    /** The answer is the server's {@link Conditions}. */
    static final byte CONDITIONS = 3;
    /** The server starts its agent, listens again, and answers with an error or an empty text. */
    static final byte START_AGENT = 4;

    static final byte DONE = 5;

    final SocketChannel channel;
    final DataInputStream in;
    private ByteBuffer message = ByteBuffer.allocateDirect(0);

    Probe(SocketChannel channel) throws IOException {
        this.channel = channel;
        channel.setOption(StandardSocketOptions.TCP_NODELAY, true);
        in = new DataInputStream(channel.socket().getInputStream());
    }

    /** Sends the greeting and checks the peer's. Both ends call this. */
    void greet() throws IOException {
        sendText(GREETING);
        channel.socket().setSoTimeout(30_000);
        if (in.readShort() != GREETING.length()
                || !GREETING.equals(new String(in.readNBytes(GREETING.length()), UTF_8))) {
            throw new IOException("the other end is not ping, lat or bw of this release");
        }
        channel.socket().setSoTimeout(0);
    }

    void request(byte kind, int size, long count) throws IOException {
        send(ByteBuffer.allocate(13).put(kind).putInt(size).putLong(count).flip());
        resize(size);
    }

    void resize(int size) throws IOException {
        if (size < 0 || size > MAX_SIZE) {
            throw new IOException("the client asked for messages of " + size + " bytes");
        }
        message = size > message.capacity() ? ByteBuffer.allocateDirect(size) : message.limit(size);
    }

    void sendText(String text) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        new DataOutputStream(bytes).writeUTF(text);
        send(ByteBuffer.wrap(bytes.toByteArray()));
    }

    void send(ByteBuffer bytes) throws IOException {
        while (bytes.hasRemaining()) {
            channel.write(bytes);
        }
    }

    void sendMessage() throws IOException {
        send(message.rewind());
    }

    void receiveMessage() throws IOException {
        for (message.rewind(); message.hasRemaining(); ) {
            receive(message);
        }
    }

    int receive(ByteBuffer buffer) throws IOException {
        int count = channel.read(buffer);
        if (count < 0) {
            throw new EOFException("the other end has gone");
        }
        return count;
    }

    /** Returns the nanoseconds of each round trip. */
    long[] echo(int size, int count) throws IOException {
        long[] times = new long[count];
        request(ECHO, size, count);
        long start = System.nanoTime();
        for (int i = 0; i < count; i++) {
            sendMessage();
            receiveMessage();
            long end = System.nanoTime();
            times[i] = end - start;
            start = end;
        }
        return times;
    }

    /** Returns the peak in bytes a second, once the server has received every message. */
    double stream(int size, int count) throws IOException {
        request(STREAM, size, count);
        for (int i = 0; i < count; i++) {
            sendMessage();
        }
        return in.readDouble();
    }

    /** The agent's current metrics for this connection. */
    ConnectionSnapshot snapshot(Engine engine) throws IOException {
        String local = AddressPair.text((InetSocketAddress) channel.getLocalAddress());
        return engine.snapshots().stream()
                .filter(each -> each.local().equals(local))
                .findFirst()
                .orElseThrow(() -> new IOException("the agent did not take the connection"));
    }

    @Override
    public void close() throws IOException {
        channel.close();
    }
}
