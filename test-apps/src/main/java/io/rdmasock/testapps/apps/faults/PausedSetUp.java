package io.rdmasock.testapps.apps.faults;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.rdmasock.testapps.apps.Options;
import io.rdmasock.testapps.apps.Tasks;
import java.io.IOException;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeoutException;

/**
 * Checks that {@code shutdownInput} ends a blocked read wherever the peer is paused in setting a link up and moving to
 * it. The server's read starts before the offer. The client's reactor then runs up to its Nth call to the C library,
 * for each N, so one round stops it between its MARK and its COMMIT.
 *
 * <p>Arguments: {@code timeout=MILLIS} for the read, and optionally {@code from=N} and {@code to=N}.
 */
public final class PausedSetUp {
    private static final int MAX_N = 300;
    /** Time for the other JVM to act on what it was sent. Too little can hide a fault, but never fails a round. */
    private static final long SETTLE_MILLIS = 15;
    /** A reactor that makes no call for this long after the connect has finished the move. */
    private static final long IDLE_NANOS = 100_000_000;

    /** A slow server can make the client look idle, so one such round does not end the sweep. */
    private static final int MISSES_TO_END = 4;

    private static final String FINISHED = "finished";

    private PausedSetUp() {}

    public static void main(String[] arguments) {
        Options options = new Options(arguments);
        Verdict.run(options.isClient() ? () -> runClient(options) : () -> runServer(options));
    }

    private static void runServer(Options options) throws Exception {
        try (ServerSocket listener = new ServerSocket()) {
            listener.bind(options.address());
            ControlChannel control = new ControlChannel(options, listener.getLocalPort());
            try (Socket first = listener.accept()) {
                first.getOutputStream().write(first.getInputStream().read());
            }
            while (!control.receive().equals(FINISHED)) {
                try (Socket socket = listener.accept()) {
                    socket.setSoTimeout(options.count("timeout", 0));
                    checkShutdownInput(socket, control);
                }
                control.send("closed");
            }
        }
    }

    private static void checkShutdownInput(Socket socket, ControlChannel control) throws Exception {
        FutureTask<Integer> read = new FutureTask<>(socket.getInputStream()::read);
        Tasks.start(read);
        Thread.sleep(SETTLE_MILLIS);
        control.send("reading");
        String where = control.receive();
        Thread.sleep(SETTLE_MILLIS);
        Future<Boolean> shutdown = Tasks.run(socket::shutdownInput);
        try {
            int result = read.get(AgentState.HANG.toMillis(), MILLISECONDS);
            shutdown.get(AgentState.HANG.toMillis(), MILLISECONDS);
            if (result != -1) {
                Verdict.fail("the read returned " + result + " at " + where);
            }
        } catch (TimeoutException e) {
            Verdict.fail("a call still blocks after shutdownInput at " + where + Traces.ofThreads());
        }
    }

    private static void runClient(Options options) throws Exception {
        ControlChannel control = new ControlChannel(options, options.count("port", 0));
        // The first connection loads the native code in both JVMs.
        try (Socket first = connect(options)) {
            first.getOutputStream().write(1);
            System.out.println("echo " + first.getInputStream().read());
        }
        int pauses = 0;
        int misses = 0;
        for (long n = options.number("from", 1); n <= options.number("to", MAX_N) && misses < MISSES_TO_END; n++) {
            boolean paused = runRound(options, control, n);
            pauses += paused ? 1 : 0;
            misses = paused ? 0 : misses + 1;
        }
        control.send(FINISHED);
        System.out.println("pauses " + pauses);
    }

    private static Socket connect(Options options) throws IOException {
        return new Socket(options.address().getAddress(), options.address().getPort());
    }

    /** Returns whether the reactor got as far as its Nth call. */
    private static boolean runRound(Options options, ControlChannel control, long n) throws Exception {
        // The calls that end the last round's link must not count towards this round.
        Thread.sleep(SETTLE_MILLIS);
        Faults.arm(Faults.PAUSE, 1);
        Future<Socket> connecting = Tasks.call(() -> connect(options));
        control.send("connecting");
        control.receive();
        Faults.advanceTo(n);
        AgentState.eventually(() -> Faults.isPaused() || connecting.isDone());
        long connectedAt = System.nanoTime();
        AgentState.eventually(() -> Faults.isPaused() || System.nanoTime() - connectedAt > IDLE_NANOS);
        boolean paused = Faults.isPaused();
        Error where = Faults.injected();
        control.send("N=" + n + ", with the client " + (paused && where != null ? Traces.of(where) : "idle\n"));
        control.receive();
        Faults.disarm();
        try {
            Tasks.await(connecting).close();
        } catch (IOException refused) {
            // A required connect may fail if the server closes before it has answered the offer.
            System.out.println("N=" + n + ": " + refused);
        }
        return paused;
    }
}
