package io.rdmasock.testapps.apps.faults;

import static java.util.Objects.requireNonNull;

import io.rdmasock.testapps.apps.Duplex;
import io.rdmasock.testapps.apps.SeededBytes;
import io.rdmasock.testapps.apps.faults.Outcome.Ending;
import java.io.EOFException;
import java.io.IOException;
import java.net.Socket;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * One end of one connection of a {@link FaultSweep}. It acts as an application that catches every injected error and
 * goes on using the socket. One thread runs it, and another reads its outcome only once it has ended or hangs.
 */
final class ScriptedEnd {
    private static final SeededBytes BYTES = new SeededBytes(1);
    private static final int MAX_PIECE = 256 << 10;

    /** Fits one frame. */
    private static final int EAGER_BYTES = 40;
    /** Enough to ask for a rendezvous buffer. */
    private static final int RENDEZVOUS_BYTES = 48 << 10;
    /** More than an RDMA link's buffer, so that the receiver queues some. */
    private static final int QUEUED_BYTES = 2560 << 10;

    /** Enough for a connection that is not required to move to do so. */
    private static final int BUSY_EXCHANGES = 800;

    private static final int MAX_LOGGED = 4;

    /** What the script needs from the program around it. */
    interface Context {
        void connect(Socket socket) throws IOException;

        /** Returns null if there is no connection yet. */
        @Nullable
        Socket poll() throws IOException;

        boolean hasOtherEnded();

        /** Whether the rule leaves it to the agent which connections get links. */
        boolean isLinkOptional();

        /** Lets the other end's {@link #stopReading} return. */
        void resumeOther() throws IOException;

        /** Also returns after a while, since a connection that is on TCP may not hold all that the other end writes. */
        void stopReading() throws InterruptedException;
    }

    private interface Call {
        void run() throws IOException;
    }

    private final Context context;
    private final Sockets sockets;
    private final boolean connects;
    private final SeededBytes.Cursor sent;
    private final SeededBytes.Cursor received;
    private final ByteBuffer room = ByteBuffer.allocate(MAX_PIECE);
    /** Synchronised, since another thread reads it if this end hangs. */
    @SuppressWarnings("JdkObsolete")
    private final StringBuffer log = new StringBuffer();

    private @Nullable Socket opened;
    private int uncertainBytes;
    private int logged;
    private volatile String step = "set-up";
    private volatile Ending ending = Ending.HUNG;

    ScriptedEnd(Context context, Sockets sockets, boolean connects, long round) {
        this.context = context;
        this.sockets = sockets;
        this.connects = connects;
        sent = BYTES.cursor(2 * round + (connects ? 0 : 1));
        received = BYTES.cursor(2 * round + (connects ? 1 : 0));
    }

    Outcome outcome() {
        String hang = ending == Ending.HUNG ? "  hangs in " + step + "\n" + Traces.ofThreads() : "";
        return new Outcome(ending, sent.position(), sent.position() + uncertainBytes, received.position(), log + hang);
    }

    void run() {
        Ending result;
        try {
            result = converse();
        } catch (Throwable unexpected) {
            log.append("  in " + step + ": " + Traces.of(unexpected));
            result = Ending.WRONG;
        }
        try {
            begin("close");
            Socket socket = opened;
            if (socket != null) {
                retry(() -> sockets.close(socket));
            }
        } catch (IOException e) {
            note(e);
        } catch (Throwable unexpected) {
            log.append("  in close: " + Traces.of(unexpected));
            result = Ending.WRONG;
        }
        ending = result;
    }

    private Ending converse() throws InterruptedException {
        Socket connected = connects ? connect() : accept();
        Duplex socket = connected == null ? null : wrap(connected);
        if (socket == null) {
            return Ending.FAILED;
        }
        try {
            if (connects) {
                runConnector(socket);
            } else {
                runAcceptor(socket);
            }
            return Ending.COMPLETE;
        } catch (EOFException early) {
            note(early);
            return Ending.EARLY_EOF;
        } catch (IOException e) {
            note(e);
            readAfterFailure(socket);
            return Ending.FAILED;
        }
    }

    private @Nullable Socket connect() {
        try {
            opened = sockets.open();
            context.connect(opened);
            return opened;
        } catch (IOException e) {
            note(e);
        } catch (VirtualMachineError e) {
            noteInjected(e);
        }
        return null;
    }

    private @Nullable Socket accept() {
        while (opened == null && !context.hasOtherEnded()) {
            try {
                retry(() -> opened = context.poll());
            } catch (IOException e) {
                note(e);
            }
        }
        return opened;
    }

    private @Nullable Duplex wrap(Socket connected) {
        while (true) {
            try {
                return sockets.wrap(connected);
            } catch (IOException e) {
                note(e);
                return null;
            } catch (VirtualMachineError e) {
                noteInjected(e);
            }
        }
    }

    private void runConnector(Duplex socket) throws IOException, InterruptedException {
        for (int bytes : exchanges()) {
            begin("an exchange of " + bytes + " bytes");
            write(socket, bytes);
            read(socket, bytes);
        }
        begin("reading what was queued");
        context.stopReading();
        read(socket, QUEUED_BYTES);
        begin("later exchanges");
        for (int i = 0; i < laterExchanges(); i++) {
            write(socket, laterBytes(i));
            read(socket, laterBytes(i));
        }
        begin("writing to a stopped reader");
        write(socket, QUEUED_BYTES);
        begin("half-close with a replay");
        retry(socket::shutdownOutput);
        context.resumeOther();
        begin("reading the replay of a close");
        context.stopReading();
        read(socket, MAX_PIECE);
        readEnd(socket);
    }

    private void runAcceptor(Duplex socket) throws IOException, InterruptedException {
        for (int bytes : exchanges()) {
            begin("an exchange of " + bytes + " bytes");
            read(socket, bytes);
            write(socket, bytes);
        }
        begin("writing to a stopped reader");
        write(socket, QUEUED_BYTES);
        context.resumeOther();
        begin("later exchanges");
        for (int i = 0; i < laterExchanges(); i++) {
            read(socket, laterBytes(i));
            write(socket, laterBytes(i));
        }
        begin("reading the replay of a half-close");
        context.stopReading();
        read(socket, QUEUED_BYTES);
        readEnd(socket);
        begin("writing before a close");
        write(socket, MAX_PIECE);
    }

    /** The first exchanges may be over before the stream has moved. */
    private int laterExchanges() {
        return context.isLinkOptional() ? BUSY_EXCHANGES : 2;
    }

    private static int[] exchanges() {
        return new int[] {EAGER_BYTES, EAGER_BYTES, RENDEZVOUS_BYTES, RENDEZVOUS_BYTES};
    }

    private static int laterBytes(int exchange) {
        return exchange % 100 == 99 ? RENDEZVOUS_BYTES : EAGER_BYTES;
    }

    private void begin(String name) {
        step = name;
        Faults.nextStep();
    }

    private void write(Duplex socket, int bytes) throws IOException {
        long end = sent.position() + bytes;
        while (sent.position() < end) {
            ByteBuffer piece = sent.next((int) Math.min(MAX_PIECE, end - sent.position()));
            int start = piece.position();
            try {
                socket.write(piece);
            } catch (VirtualMachineError e) {
                noteInjected(e);
                if (requireNonNull(opened).getChannel() == null) {
                    // A stream does not tell how much it took, so no program could write the right next byte.
                    retry(socket::shutdownOutput);
                    throw new IOException("gave up writing");
                }
            } finally {
                sent.advance(piece.position() - start);
                uncertainBytes = piece.remaining();
            }
        }
    }

    private void read(Duplex socket, int bytes) throws IOException {
        long end = received.position() + bytes;
        while (received.position() < end) {
            if (!readSome(socket, (int) Math.min(MAX_PIECE, end - received.position()))) {
                throw new EOFException("the stream ended");
            }
        }
    }

    private void readEnd(Duplex socket) throws IOException {
        while (readSome(socket, MAX_PIECE)) {
            // The comparison with the writer's count finds these extra bytes.
        }
    }

    private void readAfterFailure(Duplex socket) {
        begin("reading after an IOException");
        try {
            readEnd(socket);
        } catch (IOException e) {
            note(e);
        }
    }

    private boolean readSome(Duplex socket, int most) throws IOException {
        boolean open = true;
        try {
            open = socket.read(room.clear().limit(most)) >= 0;
        } catch (VirtualMachineError e) {
            noteInjected(e);
        }
        received.check(room.flip());
        return open;
    }

    private void retry(Call call) throws IOException {
        while (true) {
            try {
                call.run();
                return;
            } catch (VirtualMachineError e) {
                noteInjected(e);
            }
        }
    }

    private void noteInjected(VirtualMachineError error) {
        if (!Faults.MESSAGE.equals(error.getMessage())) {
            throw new AssertionError("this error was not injected", error);
        }
        note(error);
    }

    private void note(Throwable caught) {
        if (logged++ < MAX_LOGGED) {
            log.append("  in " + step + ", having written " + sent.position() + " and read " + received.position()
                    + ": " + caught + "\n");
        }
    }
}
