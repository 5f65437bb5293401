package io.rdmasock.agent.startup;

import io.rdmasock.agent.socket.DivertedSocket;
import io.rdmasock.core.connection.PlainSocket;
import io.rdmasock.core.engine.Engine;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/** What the hooks have seen of the thread that runs the {@link HookSelfTest}. Owned by that thread. */
final class HookTrace {
    enum Call {
        EPOLL_CONTROL,
        EPOLL_WAIT,
        POLL
    }

    final Thread thread = Thread.currentThread();
    /** Takes the thread's sockets in place of the agent's own engine. */
    final Engine engine;

    final List<DivertedSocket> sockets = new ArrayList<>();
    final Set<Call> calls = EnumSet.noneOf(Call.class);

    HookTrace(Engine engine) {
        this.engine = engine;
    }

    /** Returns a socket that also records blocking waits. */
    PlainSocket observe(PlainSocket socket) {
        return new ObservedSocket(socket, calls);
    }

    private record ObservedSocket(PlainSocket socket, Set<Call> calls) implements PlainSocket {
        @Override
        public void poll(int events, long timeoutMillis) throws IOException {
            calls.add(Call.POLL);
            socket.poll(events, timeoutMillis);
        }

        @Override
        public int fd() {
            return socket.fd();
        }

        @Override
        public InetSocketAddress localAddress() {
            return socket.localAddress();
        }

        @Override
        public void configureBlocking(boolean blocking) throws IOException {
            socket.configureBlocking(blocking);
        }

        @Override
        public void makeNonBlocking() {
            socket.makeNonBlocking();
        }

        @Override
        public long currentThread() {
            return socket.currentThread();
        }

        @Override
        public void interrupt(Thread thread, long handle) {
            socket.interrupt(thread, handle);
        }

        @Override
        public int available() throws IOException {
            return socket.available();
        }

        @Override
        public void shutdownInput() throws IOException {
            socket.shutdownInput();
        }

        @Override
        public void shutdownOutput() throws IOException {
            socket.shutdownOutput();
        }

        @Override
        public void resetOnClose() {
            socket.resetOnClose();
        }

        @Override
        public IOException failure(int errno, boolean reading) {
            return socket.failure(errno, reading);
        }
    }
}
