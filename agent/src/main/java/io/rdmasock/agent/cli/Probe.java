package io.rdmasock.agent.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rdmasock.core.engine.Engine;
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
import java.util.Locale;

/**
 * One connection between a measuring client and its server, and the client's requests on it.
 *
 * <pre>
 * request:  | kind u8 | size u32 | count u64 |, big-endian; then what the kind says
 * </pre>
 */
final class Probe implements Closeable {
    static final int MAX_SIZE = 64 << 20;
    static final int MAX_COUNT = 10_000_000;
    private static final int CONNECT_MILLIS = 10_000;

    /** The commands that can talk to each other. */
    enum Dialect {
        MEASUREMENT("rdma-sock probe 1", "ping, lat or bw"),
        SELFTEST("rdma-sock selftest 1", "selftest");

        /** Changes with the requests, so that two releases fail clearly rather than measure nonsense. */
        private final String greeting;

        private final String commands;

        Dialect(String greeting, String commands) {
            this.greeting = greeting;
            this.commands = commands;
        }
    }

    /** Each of count messages is sent back. */
    static final byte ECHO = 1;
    /** Count messages follow, and the answer is the best rate, as a double, in any tenth of them. */
    static final byte STREAM = 2;
    /** The answer is the server's {@link Conditions}. */
    static final byte CONDITIONS = 3;
    /** The server starts its agent, listens again, and answers with an error or an empty text. */
    static final byte START_AGENT = 4;

    static final byte DONE = 5;
    /** In a selftest: a {@link Verdict} follows. */
    static final byte VERDICT = 6;
    /** In a selftest: the server starts its end of a {@link Perftest}. */
    static final byte PERFTEST = 7;

    final SocketChannel channel;
    final DataInputStream in;
    private ByteBuffer message = ByteBuffer.allocateDirect(0);

    Probe(SocketChannel channel) throws IOException {
        this.channel = channel;
        channel.setOption(StandardSocketOptions.TCP_NODELAY, true);
        in = new DataInputStream(channel.socket().getInputStream());
    }

    /** Connects before the agent has started, so that the connection stays on TCP. */
    static Probe connectPlain(InetSocketAddress address) throws IOException {
        SocketChannel channel = SocketChannel.open();
        try {
            channel.socket().connect(address, CONNECT_MILLIS);
            return new Probe(channel);
        } catch (IOException e) {
            throw new IOException(
                    "can't reach " + AddressPair.text(address) + " on TCP: " + e.getMessage()
                            + "; start the server first",
                    e);
        }
    }

    /** Sends the greeting and checks the peer's. Both ends call this. */
    void greet(Dialect dialect) throws IOException {
        String greeting = dialect.greeting;
        sendText(greeting);
        channel.socket().setSoTimeout(30_000);
        if (in.readShort() != greeting.length()
                || !greeting.equals(new String(in.readNBytes(greeting.length()), UTF_8))) {
            throw new IOException("the other end is not " + dialect.commands + " of this release");
        }
        channel.socket().setSoTimeout(0);
    }

    static ByteBuffer encodeRequest(byte kind, int size, long count) {
        return ByteBuffer.allocate(13).put(kind).putInt(size).putLong(count).flip();
    }

    void request(byte kind, int size, long count) throws IOException {
        send(encodeRequest(kind, size, count));
        resize(size);
    }

    /** Sets the size of the next messages, and returns their buffer. */
    ByteBuffer resize(int size) {
        message = size > message.capacity() ? ByteBuffer.allocateDirect(size) : message.limit(size);
        return message;
    }

    void sendInt(int number) throws IOException {
        send(ByteBuffer.allocate(Integer.BYTES).putInt(number).flip());
    }

    /** Reads a number from the peer, and throws unless it is in the range. */
    int receiveInt(String what, int min, int max) throws IOException {
        int number = in.readInt();
        if (number < min || number > max) {
            throw new IOException(
                    "the other end sent " + number + " as " + what + ", which is not from " + min + " to " + max);
        }
        return number;
    }

    /** Reads the name of a constant from the peer. */
    <E extends Enum<E>> E receiveConstant(Class<E> type) throws IOException {
        try {
            return Enum.valueOf(type, in.readUTF());
        } catch (IllegalArgumentException e) {
            throw new IOException(
                    "the other end sent an unknown " + type.getSimpleName().toLowerCase(Locale.ROOT), e);
        }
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
        if (message.limit() < ZeroCopyComparison.BYTES) {
            send(message.rewind());
            return;
        }
        // The agent copies a gathering write, whatever the setting zero-copy is.
        for (ByteBuffer[] parts = {message.rewind()}; message.hasRemaining(); ) {
            channel.write(parts);
        }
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
    double stream(int size, int count, boolean allowsZeroCopy) throws IOException {
        request(STREAM, size, count);
        for (int i = 0; i < count; i++) {
            if (allowsZeroCopy) {
                send(message.rewind());
            } else {
                sendMessage();
            }
        }
        return in.readDouble();
    }

    LinkProof proof(Engine engine) throws IOException {
        return new LinkProof(engine, channel.getLocalAddress(), channel.getRemoteAddress());
    }

    @Override
    public void close() throws IOException {
        channel.close();
    }
}
