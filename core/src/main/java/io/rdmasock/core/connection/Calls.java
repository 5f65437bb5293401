package io.rdmasock.core.connection;

import io.rdmasock.core.stats.Cause;
import io.rdmasock.core.stats.Reason;
import io.rdmasock.core.stream.Signals;
import io.rdmasock.core.stream.Stream;
import java.io.IOException;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The application's calls on a connection, other than those that take the short way. Once the socket is seized (see
 * {@link Custody}), plain I/O is done under the connection's lock, so that the stream's counts are always exact.
 *
 * <p>Reads and writes return a count, or the JDK's -1 for the end of the stream, -2 for "would block" and -3 for
 * "interrupted". The JDK lets one thread at a time read, and one write.
 */
public final class Calls {
    /** From {@link #sendFile}: the file has to go through {@link #write}. */
    public static final long NOT_PLAIN = Long.MIN_VALUE;

    private static final int END_OF_STREAM = -1;
    private static final long HELD_PAUSE_NANOS = 50_000;
    /** Stands for the result of a call that threw. */
    private static final long UNKNOWN = Long.MIN_VALUE;

    private final Connection connection;
    private final Engine engine;
    private final PlainSocket socket;

    // Guarded by the connection's lock.
    private final Stream stream;
    private final Custody custody;
    private boolean inputShut;

    // Made by the thread that reads, and the one that writes, when it first waits.
    private @Nullable Waiter reader;
    private @Nullable Waiter writer;

    /** One of the JDK's calls on the TCP socket, which returns a count or a negative status. */
    public interface KernelCall {
        long make() throws IOException;
    }

    Calls(Connection connection, Engine engine, PlainSocket socket) {
        this.connection = connection;
        this.engine = engine;
        this.socket = socket;
        stream = connection.stream;
        custody = connection.custody;
    }

    public long read(Incoming into) throws IOException {
        if (!beginInKernel(Custody.Call.READ, 0)) {
            return readStream(into);
        }
        long result = UNKNOWN;
        try {
            result = into.readPlain();
            return result;
        } finally {
            endInKernel(Custody.Call.READ, result);
        }
    }

    public long write(Outgoing from) throws IOException {
        long result = UNKNOWN;
        if (!beginInKernel(Custody.Call.WRITE, from.remaining())) {
            while ((result = writeStream(from)) == Stream.HELD) {
                LockSupport.parkNanos(HELD_PAUSE_NANOS);
            }
            return result;
        }
        try {
            result = from.writePlain();
            return result;
        } finally {
            endInKernel(Custody.Call.WRITE, result);
        }
    }

    /** Returns what {@code sendfile} did, or {@link #NOT_PLAIN}. */
    public long sendFile(long length, KernelCall sendfile) throws IOException {
        if (!beginInKernel(Custody.Call.SEND_FILE, length)) {
            return NOT_PLAIN;
        }
        long result = UNKNOWN;
        try {
            result = sendfile.make();
            return result;
        } finally {
            endInKernel(Custody.Call.SEND_FILE, result);
        }
    }

    public boolean isSeized() {
        connection.lock();
        try {
            return custody.isSeized();
        } finally {
            connection.unlock();
        }
    }

    private boolean beginInKernel(Custody.Call call, long bytesToSend) {
        connection.lock();
        try {
            if (!connection.isOpen() || !custody.begin(call)) {
                return false;
            }
            connection.willSendPlainly(bytesToSend);
            return true;
        } finally {
            connection.unlock();
        }
    }

    private void endInKernel(Custody.Call call, long result) {
        connection.lock();
        try {
            custody.end(call);
            if (result == UNKNOWN) {
                // An interrupted sendfile can throw after it has sent bytes, and a move from a wrong offset would lose
                // some.
                stream.stayOnTcp(Reason.CLOSED);
            } else if (result > 0) {
                if (call == Custody.Call.READ) {
                    stream.readPlain(result);
                } else {
                    stream.wrotePlain(result);
                }
                connection.carriedPlainly(result);
            }
            connection.attachAwaitedLink();
        } finally {
            connection.unlock();
        }
    }

    private long readStream(Incoming into) throws IOException {
        connection.lock();
        try {
            if (!connection.isOpen()) {
                return Stream.WOULD_BLOCK;
            }
            connection.attendant.applicationIsActive = true;
            long result = stream.read(into);
            if (result == Stream.PLAIN) {
                result = stream.readPlain(connection.carriedPlainly(into.readPlain()));
            }
            if (result == Stream.FAILED) {
                throw socket.failure(stream.error(), true);
            }
            return result == Stream.WOULD_BLOCK && inputShut ? END_OF_STREAM : result;
        } finally {
            connection.settleAndUnlock();
        }
    }

    private long writeStream(Outgoing from) throws IOException {
        connection.lock();
        try {
            if (!connection.isOpen()) {
                return Stream.WOULD_BLOCK;
            }
            connection.pacer.wrote();
            connection.attendant.applicationIsActive = true;
            long result = stream.write(from);
            if (result == Stream.PLAIN) {
                result = connection.carriedPlainly(from.writePlain());
                stream.wrotePlain(Math.max(result, 0));
            }
            if (result == Stream.FAILED) {
                throw socket.failure(stream.error(), false);
            }
            return result;
        } finally {
            connection.settleAndUnlock();
        }
    }

    public int available() throws IOException {
        connection.lock();
        try {
            if (!connection.isOpen()) {
                return 0;
            }
            long held = stream.available();
            return (int) Math.min(Integer.MAX_VALUE, held + (stream.readsFromTcp() ? socket.available() : 0));
        } finally {
            connection.settleAndUnlock();
        }
    }

    /** Waits until a read or a write may get further. A negative time-out means none. */
    public void await(int pollEvent, long timeoutMillis) throws IOException {
        int signals = connection.signals();
        if (signals == Connection.GATE_SHUT) {
            // A proper sleep needs native code, and whether there is any is part of what the gate waits for.
            LockSupport.parkNanos(HELD_PAUSE_NANOS);
        } else if ((signals & pollEvent) == 0) {
            waiterFor(pollEvent).await(timeoutMillis);
        }
    }

    private Waiter waiterFor(int pollEvent) {
        if (pollEvent == Signals.READABLE) {
            if (reader == null) {
                reader = new Waiter(connection, socket, Signals.READABLE, engine.newSpinner());
            }
            return reader;
        }
        if (writer == null) {
            writer = new Waiter(connection, socket, Signals.WRITABLE, engine.newSpinner());
        }
        return writer;
    }

    /** A seized socket stays non-blocking, and the JDK's loops do the blocking. */
    public void configureBlocking(boolean blocking) throws IOException {
        connection.lock();
        try {
            if (!custody.isSeized()) {
                socket.configureBlocking(blocking);
            }
        } finally {
            connection.unlock();
        }
    }

    public void shutdownInput() throws IOException {
        connection.lock();
        try {
            inputShut = true;
            if (connection.isUntouched()) {
                stream.inputWasShut();
                socket.shutdownInput();
            } else if (connection.isOpen()) {
                stream.shutdownInput();
            }
        } finally {
            connection.settleAndUnlock();
        }
    }

    public void shutdownOutput() throws IOException {
        connection.lock();
        try {
            if (connection.isUntouched()) {
                stream.outputWasShut();
                socket.shutdownOutput();
            } else if (connection.isOpen()) {
                stream.shutdownOutput();
            }
        } finally {
            connection.settleAndUnlock();
        }
    }

    /** Moves to TCP for good, and sends the urgent byte once all earlier ones are there. */
    public long sendUrgent(KernelCall urgent) throws IOException {
        connection.lock();
        try {
            if (!connection.isOpen()) {
                return Stream.WOULD_BLOCK;
            }
            // This call must not block, since it holds the lock.
            custody.seize();
            connection.history.note(Cause.of(Reason.URGENT_DATA));
            stream.resumeForUrgentData();
            return (stream.signals() & Signals.PLAIN_WRITE) == 0 ? Stream.WOULD_BLOCK : urgent.make();
        } finally {
            connection.settleAndUnlock();
        }
    }
}
