package io.rdmasock.agent.cli;

import io.rdmasock.core.common.Log;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The waiting end of one selftest. It answers the client's requests, with a thread for each connection, and shows the
 * verdicts that the client sends.
 */
final class SelftestServer {
    /** More than the longest test, so that only a client that has vanished or never stops meets it. */
    private static final Duration LIFETIME = Duration.ofHours(1);

    private static final int MAX_VERDICTS = 64;
    /** One step's connections may still be closing when the next step opens its own. */
    private static final int MAX_OPEN = 2 * StreamSteps.MANY_CONNECTIONS;

    private final SelftestEnd end;
    private final Consumer<String> out;
    private final Semaphore room = new Semaphore(MAX_OPEN);

    // Guarded by this.
    private @Nullable Process perftest;
    private boolean isOver;

    SelftestServer(SelftestEnd end, Consumer<String> out) {
        this.end = end;
        this.out = out;
    }

    List<Verdict> serve(InetSocketAddress address) throws IOException {
        try (ServerSocketChannel listener = ProbeServer.listenForLinks(address, end.engine())) {
            startThread(() -> acceptAll(listener));
            end.report().sendTo(end.control());
            return TimeLimit.call(LIFETIME, this::followClient);
        } catch (EOFException e) {
            throw new IOException("the client has gone before the end of the test", e);
        } finally {
            finish();
        }
    }

    private List<Verdict> followClient() throws IOException {
        Probe control = end.control();
        ProbeResponder responder = new ProbeResponder(control, null, StreamSteps.LARGEST_MESSAGE);
        List<Verdict> verdicts = new ArrayList<>();
        while (verdicts.size() <= MAX_VERDICTS) {
            byte kind = responder.answerMeasurements();
            if (kind == Probe.DONE && !verdicts.isEmpty()) {
                control.sendText("");
                return verdicts;
            }
            if (kind != Probe.VERDICT) {
                throw ProbeResponder.unknownRequest();
            }
            Verdict verdict = Verdict.readFrom(control);
            verdicts.add(verdict);
            out.accept(verdict.line());
        }
        throw new IOException("the client sent more than " + MAX_VERDICTS + " verdicts");
    }

    private static void startThread(Runnable work) {
        Thread thread = new Thread(work, "selftest");
        thread.setDaemon(true);
        thread.start();
    }

    private void acceptAll(ServerSocketChannel listener) {
        InetAddress client = end.control().channel.socket().getInetAddress();
        try {
            while (listener.isOpen()) {
                SocketChannel channel = listener.accept();
                if (channel.socket().getInetAddress().equals(client) && room.tryAcquire()) {
                    startThread(() -> answer(channel));
                } else {
                    channel.close();
                }
            }
        } catch (IOException e) {
            if (listener.isOpen()) {
                Log.line("can't accept a connection: " + e.getMessage());
            }
        }
    }

    private void answer(SocketChannel channel) {
        try (channel) {
            Probe probe = new Probe(channel);
            ProbeResponder responder = new ProbeResponder(
                    probe, end.engine(), Math.max(StreamSteps.LARGEST_MESSAGE, ZeroCopyComparison.BYTES));
            while (responder.answerMeasurements() == Probe.PERFTEST) {
                startPerftest(probe, responder.device());
            }
            throw ProbeResponder.unknownRequest();
        } catch (EOFException stepIsOver) {
            // The client judges each step, and it notices a stream that ends early.
        } catch (IOException e) {
            Log.line("a connection failed: " + e.getMessage());
        } finally {
            room.release();
        }
    }

    /** There is at most one process at a time, and none outlives the test. */
    private void startPerftest(Probe probe, String device) throws IOException {
        Process started = Perftest.serve(probe, device, end.policy());
        synchronized (this) {
            stopPerftest();
            perftest = started;
            if (isOver) {
                stopPerftest();
            }
        }
    }

    private synchronized void stopPerftest() {
        if (perftest != null) {
            perftest.destroyForcibly();
        }
    }

    private synchronized void finish() {
        isOver = true;
        stopPerftest();
    }
}
