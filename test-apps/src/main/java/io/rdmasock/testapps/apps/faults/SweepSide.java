package io.rdmasock.testapps.apps.faults;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.rdmasock.testapps.apps.Options;
import io.rdmasock.testapps.apps.Tasks;
import java.io.IOException;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * One JVM's part in the rounds of a {@link FaultSweep}. The listener, the selector and the thread serve all rounds, so
 * that lasting damage to any of them shows.
 */
final class SweepSide implements ScriptedEnd.Context {
    private static final String RESUME = "resume";
    private static final String OUTCOME = "outcome ";
    private static final long LONGEST_STOP_MILLIS = 250;

    /** The outcomes of one round. */
    record Round(Outcome own, Outcome other) {}

    private final Options options;
    private final Sockets sockets;
    private final @Nullable ServerSocket listener;
    private final ControlChannel control;
    private final ExecutorService application =
            Executors.newSingleThreadExecutor(work -> new Thread(work, "application"));
    private final Semaphore resumes = new Semaphore(0);
    private final BlockingQueue<Outcome> outcomes = new LinkedBlockingQueue<>();
    private final BlockingQueue<String> commands = new LinkedBlockingQueue<>();

    SweepSide(Options options) throws IOException {
        this.options = options;
        sockets = new Sockets(options.api());
        listener = options.isClient() ? null : sockets.listen(options.address());
        control = new ControlChannel(options, listener == null ? options.count("port", 0) : listener.getLocalPort());
        Tasks.start(this::receiveMessages);
    }

    private void receiveMessages() {
        try {
            while (true) {
                String message = control.receive();
                if (message.equals(RESUME)) {
                    resumes.release();
                } else if (message.startsWith(OUTCOME)) {
                    // These come first, or they could outlast the clean-up, and the next round's reader would not stop.
                    resumes.release(2);
                    outcomes.add(Outcome.decode(message.substring(OUTCOME.length())));
                } else {
                    commands.add(message);
                }
            }
        } catch (IOException otherExited) {
            outcomes.add(new Outcome(Outcome.Ending.HUNG, 0, Long.MAX_VALUE, 0, "  its JVM has ended\n"));
            commands.add("");
        }
    }

    void send(String command) throws IOException {
        control.send(command);
    }

    /** Empty once the other JVM has ended. */
    String receive() throws InterruptedException {
        return commands.take();
    }

    /** Both JVMs call this with one number. */
    Round run(long round) throws IOException, InterruptedException, ExecutionException {
        ScriptedEnd end = new ScriptedEnd(this, sockets, listener == null, round);
        Outcome own;
        try {
            application.submit(end::run).get(AgentState.HANG.toMillis(), MILLISECONDS);
            own = end.outcome();
        } catch (TimeoutException hang) {
            own = end.outcome();
        }
        control.send(OUTCOME + own.encode());
        return new Round(own, outcomes.take());
    }

    /** Removes what a round that ended early has left behind. To be called with no fault armed. */
    void cleanUp(Round round) throws IOException {
        if (listener != null && round.own().received() == 0) {
            for (Socket stale = poll(); stale != null; stale = poll()) {
                sockets.close(stale);
            }
        }
        resumes.drainPermits();
    }

    @Override
    public void connect(Socket socket) throws IOException {
        sockets.connect(socket, options.address());
    }

    @Override
    public @Nullable Socket poll() throws IOException {
        return Sockets.poll(requireNonNull(listener));
    }

    @Override
    public boolean hasOtherEnded() {
        return !outcomes.isEmpty();
    }

    @Override
    public boolean isLinkOptional() {
        return options.has("prefer");
    }

    @Override
    public void resumeOther() throws IOException {
        control.send(RESUME);
    }

    @Override
    public void stopReading() throws InterruptedException {
        if (!hasOtherEnded()) {
            boolean unusedResumed = resumes.tryAcquire(LONGEST_STOP_MILLIS, MILLISECONDS);
        }
    }
}
