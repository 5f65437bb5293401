package io.rdmasock.testapps.apps.faults;

import io.rdmasock.testapps.apps.Api;
import io.rdmasock.testapps.apps.Duplex;
import io.rdmasock.testapps.apps.Options;
import io.rdmasock.testapps.apps.SeededBytes;
import io.rdmasock.testapps.apps.Tasks;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;

/**
 * Runs a stream while one JVM's heap is full. Its calls allocate nothing on TCP, so every byte has to arrive and
 * nothing may be thrown. Each JVM first rehearses on a connection that no rule selects, which loads what the JDK and
 * this program need but none of the agent's code for links.
 *
 * <p>Arguments: {@code case=}, {@code api=} and {@code full=connector|acceptor}. To debug a case, {@code roomy} runs
 * it without filling the heap.
 */
public final class FullHeap {
    public static final String UNSELECTED_ADDRESS = "127.0.0.1";
    public static final String PREFERRED_ADDRESS = "127.0.0.2";
    public static final String REQUIRED_ADDRESS = "127.0.0.3";
    /** The writer adds a byte to this file when the test should stop the reader's JVM. */
    public static final String PAUSE_WANTED = "pause-wanted";
    /** The test adds a byte to this file when it has stopped the reader's JVM. */
    public static final String PAUSED = "paused";

    public static final int LAST_EXCHANGE_BYTES = 1 << 20;

    private static final int MAX_PIECE = 256 << 10;
    private static final int EAGER_BYTES = 40;
    private static final int RENDEZVOUS_BYTES = 300 << 10;
    /** A pipe holds this much, and not twice as much. */
    private static final int QUEUED_BYTES = 3 << 20;

    /** What happens while the heap is full. */
    public enum Case {
        /** Small exchanges, with pauses in which the threads go to sleep. */
        PING_PONG,
        /** The first large writes, and the first queueing behind a stopped reader, in both directions. */
        LARGE_WRITES,
        /** The reader's JVM is stopped until the writer, whose heap is full, has moved back to TCP. */
        MOVE_BACK_AT_WRITER,
        /** The reader's JVM, whose heap is full, is stopped until the writer has moved back to TCP. */
        MOVE_BACK_AT_READER,
        /** A selected connection that is still on TCP becomes busy enough for an offer. */
        BECOMES_BUSY,
        /** A half-close with bytes queued, a read to the end, and a close. */
        SHUTDOWN,
        /** A close with bytes queued. */
        CLOSE
    }

    private final Options options;
    private final Case scenario;
    private final boolean fills;
    private final Sockets sockets;
    private final Map<String, ServerSocket> listeners = new HashMap<>();
    private final ByteBuffer room = ByteBuffer.allocate(MAX_PIECE);
    private final SeededBytes.Cursor sent;
    private final SeededBytes.Cursor received;
    private final FileSignal ownArrivals;
    private final FileSignal otherArrivals;
    private final FileSignal pauseWanted = new FileSignal(PAUSE_WANTED);
    private final FileSignal paused = new FileSignal(PAUSED);

    private boolean rehearsing = true;

    private FullHeap(Options options) throws IOException {
        this.options = options;
        scenario = Case.valueOf(options.text("case", "PING_PONG"));
        fills = options.isClient() == options.text("full", "connector").equals("connector");
        sockets = new Sockets(options.api());
        SeededBytes bytes = new SeededBytes(1);
        sent = bytes.cursor(fills ? 0 : 1);
        received = bytes.cursor(fills ? 1 : 0);
        ownArrivals = new FileSignal("arrivals-" + fills);
        otherArrivals = new FileSignal("arrivals-" + !fills);
    }

    public static void main(String[] arguments) throws IOException {
        FullHeap program = new FullHeap(new Options(arguments));
        long limitMillis = 2 * AgentState.HANG.toMillis();
        Tasks.spawn(() -> {
            Thread.sleep(limitMillis);
            Ballast.release();
            program.fail("a hang\n" + Traces.ofThreads());
        });
        try {
            program.run();
        } catch (Throwable e) {
            Ballast.release();
            program.fail(Traces.of(e));
        }
    }

    private void fail(String what) {
        Verdict.fail("the end with the %s heap, having written %d and read %d bytes since the start: %s"
                .formatted(fills ? "full" : "healthy", sent.position(), received.position(), what));
    }

    private void run() throws IOException {
        if (!options.isClient()) {
            int port = 0;
            for (String address : new String[] {UNSELECTED_ADDRESS, PREFERRED_ADDRESS, REQUIRED_ADDRESS}) {
                ServerSocket listener = sockets.listen(new InetSocketAddress(address, port));
                listeners.put(address, listener);
                port = listener.getLocalPort();
            }
            System.out.println("port " + port);
        }
        perform(open(UNSELECTED_ADDRESS));
        rehearsing = false;
        // Also for BECOMES_BUSY, where this connection only proves that the native code is loaded.
        Duplex linked = open(REQUIRED_ADDRESS);
        perform(scenario == Case.BECOMES_BUSY ? open(PREFERRED_ADDRESS) : linked);

        long before = linkBytes();
        try (Duplex last = open(REQUIRED_ADDRESS)) {
            exchange(last, LAST_EXCHANGE_BYTES);
            meet();
        }
        System.out.println("shm-before " + before);
        System.out.println("shm-after " + (linkBytes() - before));
    }

    private static long linkBytes() throws IOException {
        return Tasks.await(Tasks.call(AgentState::linkBytes));
    }

    private Duplex open(String address) throws IOException {
        ServerSocket listener = listeners.get(address);
        Socket opened;
        if (listener == null) {
            opened = sockets.open();
            sockets.connect(opened, new InetSocketAddress(address, options.count("port", 0)));
        } else {
            do {
                opened = Sockets.poll(listener);
            } while (opened == null);
        }
        Duplex socket = sockets.wrap(opened);
        sockets.prepare(opened);
        // The preferred connection is to become busy only when the heap is full.
        if (!address.equals(PREFERRED_ADDRESS)) {
            exchange(socket, 1);
        }
        if (address.equals(REQUIRED_ADDRESS) && AgentState.isPresent()) {
            awaitMoves(socket);
        }
        return socket;
    }

    /** A non-blocking write does not wait for its direction to move. Both ends see the same counts here. */
    private void awaitMoves(Duplex socket) throws IOException {
        long onLink;
        do {
            long before = linkBytes();
            meet();
            exchange(socket, 1);
            onLink = linkBytes() - before;
            meet();
        } while (onLink < 2);
    }

    private void perform(Duplex socket) throws IOException {
        if (scenario == Case.MOVE_BACK_AT_WRITER || scenario == Case.MOVE_BACK_AT_READER) {
            // The pipe then holds a block already.
            exchange(socket, RENDEZVOUS_BYTES);
        }
        meet();
        if (fills && !rehearsing && !options.has("roomy")) {
            Ballast.fill();
        }
        meet();
        switch (scenario) {
            case PING_PONG -> pingPong(socket);
            case LARGE_WRITES -> writeLarge(socket);
            case MOVE_BACK_AT_WRITER -> moveBack(socket, fills);
            case MOVE_BACK_AT_READER -> moveBack(socket, !fills);
            case BECOMES_BUSY -> becomeBusy(socket);
            case SHUTDOWN -> shutDown(socket);
            case CLOSE -> closeWithBytesQueued(socket);
        }
        meet();
        Ballast.release();
        if (scenario != Case.SHUTDOWN && scenario != Case.CLOSE) {
            exchange(socket, RENDEZVOUS_BYTES);
            meet();
        }
        socket.close();
    }

    private void pingPong(Duplex socket) throws IOException {
        for (int i = 0; i < 6; i++) {
            // The ends take turns to be late, so that each has to sleep in a read.
            if (fills == (i % 2 == 0)) {
                pause(200);
            }
            exchange(socket, EAGER_BYTES);
            Ballast.topUp();
        }
    }

    private void writeLarge(Duplex socket) throws IOException {
        exchange(socket, RENDEZVOUS_BYTES);
        exchange(socket, RENDEZVOUS_BYTES);
        transferToStoppedReader(socket, fills);
        transferToStoppedReader(socket, !fills);
    }

    private void transferToStoppedReader(Duplex socket, boolean writes) throws IOException {
        meet();
        if (writes) {
            write(socket, QUEUED_BYTES);
        } else {
            pause(400);
            read(socket, QUEUED_BYTES);
        }
    }

    private void moveBack(Duplex socket, boolean writes) throws IOException {
        if (!rehearsing && writes) {
            pauseWanted.raise();
        }
        paused.await(rehearsing ? 0 : 1);
        if (writes) {
            write(socket, 2 * QUEUED_BYTES);
        } else {
            read(socket, 2 * QUEUED_BYTES);
        }
        exchange(socket, EAGER_BYTES);
    }

    private void becomeBusy(Duplex socket) throws IOException {
        for (int i = 0; i < 20; i++) {

            for (int j = 0; j < 64; j++) {
                exchange(socket, EAGER_BYTES);
            }
            if (i >= 16) {
                exchange(socket, RENDEZVOUS_BYTES);
            }
            pause(30);
        }
    }

    private void shutDown(Duplex socket) throws IOException {
        if (fills) {
            write(socket, QUEUED_BYTES);
            socket.shutdownOutput();
            read(socket, RENDEZVOUS_BYTES);
            readEnd(socket);
        } else {
            pause(400);
            read(socket, QUEUED_BYTES);
            readEnd(socket);
            write(socket, RENDEZVOUS_BYTES);
        }
        // The JDK's own Socket.close allocates, so that waits until the heap has room.
        if (!fills || options.api() != Api.SOCKET) {
            socket.close();
        }
    }

    private void closeWithBytesQueued(Duplex socket) throws IOException {
        if (fills) {
            write(socket, QUEUED_BYTES);
        } else {
            pause(400);
            read(socket, QUEUED_BYTES);
            readEnd(socket);
        }
        socket.close();
    }

    /** Waits until the other JVM has come as far. */
    private void meet() throws IOException {
        Ballast.topUp();
        otherArrivals.await(ownArrivals.raise());
    }

    private void pause(long millis) {
        long end = System.nanoTime() + (rehearsing ? millis / 10 : millis) * 1_000_000;
        while (end - System.nanoTime() > 0) {
            LockSupport.parkNanos(end - System.nanoTime());
        }
    }

    private void exchange(Duplex socket, int bytes) throws IOException {
        if (fills) {
            write(socket, bytes);
            read(socket, bytes);
        } else {
            read(socket, bytes);
            write(socket, bytes);
        }
    }

    private void write(Duplex socket, int bytes) throws IOException {
        for (int left = bytes; left > 0; left -= MAX_PIECE) {
            int length = Math.min(left, MAX_PIECE);
            socket.write(sent.next(length));
            sent.advance(length);
        }
    }

    private void read(Duplex socket, int bytes) throws IOException {
        for (int left = bytes; left > 0; left -= room.limit()) {
            if (socket.read(room.clear().limit(Math.min(left, MAX_PIECE))) < 0) {
                Ballast.release();
                throw new EOFException("the stream ended " + left + " bytes early");
            }
            received.check(room.flip());
        }
    }

    private void readEnd(Duplex socket) throws IOException {
        if (socket.read(room.clear()) >= 0) {
            Ballast.release();
            throw new IOException("read " + room.position() + " bytes that were never written");
        }
    }
}
