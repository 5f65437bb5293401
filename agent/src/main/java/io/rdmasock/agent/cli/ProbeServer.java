package io.rdmasock.agent.cli;

import static java.util.Objects.requireNonNull;

import io.rdmasock.core.common.Log;
import io.rdmasock.core.config.ConfigException;
import io.rdmasock.core.engine.Engine;
import io.rdmasock.core.metrics.ConnectionSnapshot;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Serves one client of ping, lat or bw: first on plain TCP, then on a connection that the agent diverts. */
final class ProbeServer {
    private final OwnAgent agent;
    private final InetSocketAddress address;
    private final String rules;
    private @Nullable Engine engine;

    ProbeServer(OwnAgent agent, InetSocketAddress address, String rules) {
        this.agent = agent;
        this.address = address;
        this.rules = rules;
    }

    /** Returns the last snapshot of the linked connection. */
    ConnectionSnapshot serve() throws IOException, ConfigException {
        try (Probe first = awaitClient(address)) {
            first.greet(Probe.Dialect.MEASUREMENT);
            new ProbeResponder(first, null, Probe.MAX_SIZE).answerUntil(Probe.START_AGENT);
            try (Probe linked = acceptLinked(first)) {
                new ProbeResponder(linked, engine, Probe.MAX_SIZE).answerUntil(Probe.DONE);
                ConnectionSnapshot snapshot =
                        linked.proof(requireNonNull(engine)).snapshot();
                linked.sendText("");
                return snapshot;
            }
        } catch (EOFException e) {
            throw new IOException("the client has gone", e);
        }
    }

    /** Accepts one connection. No agent runs yet, so it stays on TCP. */
    static Probe awaitClient(InetSocketAddress address) throws IOException {
        try (ServerSocketChannel listener = listen(address)) {
            Log.line("waiting for a client on port " + address.getPort());
            return new Probe(listener.accept());
        }
    }

    /** Returns once the agent takes offers for the new listener. */
    static ServerSocketChannel listenForLinks(InetSocketAddress address, Engine engine) throws IOException {
        ServerSocketChannel listener = listen(address);
        // The reactor runs its tasks in order, so it is listening for offers once this task has run.
        CompletableFuture<Boolean> ready = new CompletableFuture<>();
        engine.reactor().execute(() -> ready.complete(true));
        ready.join();
        return listener;
    }

    private static ServerSocketChannel listen(InetSocketAddress address) throws IOException {
        try {
            return ServerSocketChannel.open().bind(address);
        } catch (IOException e) {
            throw new IOException("can't listen on port " + address.getPort() + ": " + e.getMessage(), e);
        }
    }

    private Probe acceptLinked(Probe first) throws IOException, ConfigException {
        try {
            engine = agent.start(rules).status().engine();
        } catch (IOException e) {
            first.sendText(String.valueOf(e.getMessage()));
            throw e;
        }
        try (ServerSocketChannel listener = listenForLinks(address, engine)) {
            first.sendText("");
            // The client reports the result of its connect, so that the server does not wait for a failed one.
            String failure = first.in.readUTF();
            if (!failure.isEmpty()) {
                throw new IOException("the client says: " + failure);
            }
            return new Probe(listener.accept());
        }
    }
}
