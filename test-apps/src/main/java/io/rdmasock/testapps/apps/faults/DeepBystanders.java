package io.rdmasock.testapps.apps.faults;

import io.rdmasock.testapps.apps.Options;
import java.io.IOException;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Makes calls that move no bytes at each depth near the end of the stack, and checks after each that the connection
 * still works. Both ends are in this JVM, so that each call finds the same state: a message that nobody has looked at.
 *
 * <p>Prints, for each call, how often it overflowed and how many bytes it checked. Argument: optionally {@code call=}.
 */
public final class DeepBystanders {
    private static final int STACK_BYTES = 160 << 10;
    private static final long PAUSE_NANOS = 50_000;
    /** A sweep is over when this many depths in a row had room for the call. That is 16 KiB or more. */
    private static final int CLEAN_DEPTHS_TO_END = 350;
    /** For the calls that need a new connection at each depth. */
    private static final int CLEAN_CONNECTIONS_TO_END = 150;

    /** A constant, so that no lambda is linked while the stack is nearly full. */
    @SuppressWarnings("UnnecessaryLambda")
    private static final Consumer<SelectionKey> IGNORE = key -> {};

    public enum Call {
        SELECT,
        /** Finds nothing, and sleeps. */
        IDLE_SELECT,
        /** Also passes a new key to the kernel. */
        FIRST_SELECT,
        CLOSE_SELECTOR,
        AVAILABLE,
        CONFIGURE_BLOCKING,
        /** If this overflows it may reset its connection, so each depth has a new one. */
        SHUTDOWN,
        /** Likewise. */
        CLOSE
    }

    // Owned by the thread that sweeps.
    private final Call call;
    private final ServerSocket listener;
    private SocketChannel channel;
    private Socket peer;
    private Selector selector = Selector.open();
    private int framesToSkip;
    private int checkedBytes;
    private @Nullable Throwable thrown;

    private DeepBystanders(Call call, ServerSocket listener) throws IOException {
        this.call = call;
        this.listener = listener;
        channel = SocketChannel.open(listener.getLocalSocketAddress());
        peer = listener.accept();
    }

    public static void main(String[] arguments) {
        Options options = new Options(arguments);
        Verdict.run(() -> {
            try (ServerSocket listener = new ServerSocket()) {
                listener.bind(options.address());
                for (Call call : Call.values()) {
                    if (options.text("call", call.name()).equals(call.name())) {
                        System.out.println(call + " " + onSmallStack(new DeepBystanders(call, listener)::sweep));
                    }
                }
            }
        });
    }

    private static int onSmallStack(Callable<Integer> sweep) throws Exception {
        FutureTask<Integer> task = new FutureTask<>(sweep);
        new Thread(null, task, "deep", STACK_BYTES).start();
        return task.get();
    }

    private int sweep() throws IOException {
        // Loads the JDK's classes for the call, since an overflow in an initialiser would break them for good.
        prepare();
        makeCall();
        check();
        int overflows = 0;
        int enough = endsTheStream() ? CLEAN_CONNECTIONS_TO_END : CLEAN_DEPTHS_TO_END;
        for (int depth = 0, cleanInARow = 0; cleanInARow < enough; depth++) {
            prepare();
            framesToSkip = depth;
            thrown = null;
            recurse();
            try {
                check();
            } catch (IOException e) {
                throw new AssertionError(call + " at depth " + depth + " threw " + thrown + ", and did harm", e);
            }
            overflows += thrown == null ? 0 : 1;
            cleanInARow = thrown == null ? cleanInARow + 1 : 0;
        }
        System.out.println(call + "-bytes " + checkedBytes);
        return overflows;
    }

    private boolean endsTheStream() {
        return call == Call.SHUTDOWN || call == Call.CLOSE;
    }

    private boolean usesSelector() {
        return call.name().contains("SELECT");
    }

    private void prepare() throws IOException {
        peer.setTcpNoDelay(true);
        peer.setSoTimeout((int) AgentState.HANG.toMillis());
        channel.socket().setTcpNoDelay(true);
        channel.socket().setSoTimeout(peer.getSoTimeout());
        channel.write(ByteBuffer.wrap(new byte[] {1}));
        if (usesSelector()) {
            channel.configureBlocking(false).register(selector, SelectionKey.OP_READ);
            if (call != Call.FIRST_SELECT) {
                selector.selectNow(IGNORE);
            }
        }
        if (call != Call.IDLE_SELECT && !endsTheStream()) {
            peer.getOutputStream().write(2);
        }
    }

    /** The handlers call no method, since there may be no stack for one. */
    @SuppressWarnings("InfiniteRecursion")
    private void recurse() {
        try {
            recurse();
        } catch (StackOverflowError end) {
            // The way back starts here.
        }
        if (framesToSkip-- == 0) {
            try {
                makeCall();
            } catch (Throwable e) {
                thrown = e;
            }
        }
    }

    private void makeCall() throws IOException {
        switch (call) {
            case SELECT, IDLE_SELECT, FIRST_SELECT -> selector.select(IGNORE, 1);
            case CLOSE_SELECTOR -> selector.close();
            case AVAILABLE -> channel.socket().getInputStream().available();
            case CONFIGURE_BLOCKING -> channel.configureBlocking(false);
            case SHUTDOWN -> channel.shutdownOutput();
            case CLOSE -> channel.close();
        }
    }

    private void check() throws IOException {
        if (thrown != null && !(thrown instanceof StackOverflowError)) {
            throw new IOException("that is no overflow", thrown);
        }
        if (endsTheStream()) {
            if (thrown == null) {
                expect(1, peer.getInputStream().read());
                expect(-1, peer.getInputStream().read());
            }
            reconnect();
            return;
        }
        selector.close();
        selector = Selector.open();
        if (call == Call.IDLE_SELECT) {
            peer.getOutputStream().write(2);
        }
        expect(1, peer.getInputStream().read());
        expect(2, receive());
        checkedBytes += 2;
        if (channel.isRegistered()) {
            // The JDK's close of a selector overflowed, and is never repeated.
            reconnect();
        } else {
            channel.configureBlocking(true);
        }
    }

    private int receive() throws IOException {
        ByteBuffer one = ByteBuffer.allocate(1);
        long start = System.nanoTime();
        while (channel.read(one) == 0 && System.nanoTime() - start < AgentState.HANG.toNanos()) {
            LockSupport.parkNanos(PAUSE_NANOS);
        }
        return one.hasRemaining() ? -1 : one.get(0);
    }

    private void reconnect() throws IOException {
        peer.close();
        channel.close();
        channel = SocketChannel.open(listener.getLocalSocketAddress());
        peer = listener.accept();
    }

    private static void expect(int expected, int read) throws IOException {
        if (read != expected) {
            throw new IOException("read " + read + " in place of " + expected);
        }
    }
}
