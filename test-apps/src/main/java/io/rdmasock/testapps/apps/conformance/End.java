package io.rdmasock.testapps.apps.conformance;

import io.rdmasock.testapps.apps.Duplex;
import io.rdmasock.testapps.apps.SeededBytes;
import java.io.Closeable;
import java.io.IOException;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;

/** A scenario's socket, and how far it has got in the one seeded stream that it sends and expects. */
final class End implements Closeable {
    static final SeededBytes BYTES = new SeededBytes(7);

    final Socket socket;
    private final Duplex duplex;
    long written;
    long received;

    End(Socket socket) throws IOException {
        this.socket = socket;
        duplex = Duplex.of(socket);
    }

    boolean isChannel() {
        return socket.getChannel() != null;
    }

    SocketChannel channel() {
        return socket.getChannel();
    }

    /** The next bytes to send; the caller adds what it sent to {@link #written}. */
    ByteBuffer next(int length) {
        return BYTES.piece(written, length, false);
    }

    /** Writes with a single call of the JDK. */
    int write(int length) throws IOException {
        ByteBuffer piece = next(length);
        int count = length;
        if (isChannel()) {
            count = channel().write(piece);
        } else {
            duplex.write(piece);
        }
        written += count;
        return count;
    }

    /** Reads with a single call of the JDK, and checks the bytes. */
    int read(int length) throws IOException {
        ByteBuffer room = ByteBuffer.allocate(length);
        int count = duplex.read(room);
        if (count > 0) {
            took(room.position(0).limit(count));
        }
        return count;
    }

    void took(ByteBuffer bytes) {
        BYTES.check(received, bytes);
        received += bytes.remaining();
    }

    /** Returns how many bytes came before the count was reached or the stream ended. */
    long readUpTo(long count) throws IOException {
        long start = received;
        while (received - start < count && read((int) Math.min(count - (received - start), 1 << 16)) >= 0) {}
        return received - start;
    }

    long readAll() throws IOException {
        return readUpTo(Long.MAX_VALUE);
    }

    /** Writes until that fails. */
    boolean flood() throws IOException {
        for (int i = 0; i < 1000; i++) {
            write(1 << 20);
        }
        return true;
    }

    int available() throws IOException {
        return socket.getInputStream().available();
    }

    SelectionKey register(Selector selector, int interest) throws IOException {
        return channel().configureBlocking(false).register(selector, interest);
    }

    void abort() throws IOException {
        socket.setSoLinger(true, 0);
        close();
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
