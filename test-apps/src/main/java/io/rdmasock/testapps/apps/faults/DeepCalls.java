package io.rdmasock.testapps.apps.faults;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.rdmasock.testapps.apps.Options;
import io.rdmasock.testapps.apps.Tasks;
import java.io.EOFException;
import java.io.IOException;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Overflows the client's stack, and makes a socket call at each depth on the way back. An error in any call but a
 * select may reset the connection, so each depth is also the first one tried on a connection of its own. Another thread
 * then finishes that connection, which shows that no lock is left held. The server echoes, and says how each stream
 * ended.
 *
 * <p>On plain TCP a call can overflow after its system call, and then does not tell that it moved bytes. So each int
 * of a stream holds its connection's id and its own offset, and only the bytes of a call that threw may be missing.
 *
 * <p>Arguments: {@code call=}, and optionally {@code from=DEPTH} and {@code to=DEPTH}, in frames from the stack's end.
 */
public final class DeepCalls {
    private static final int MAX_DEPTH = 300;
    private static final int STACK_BYTES = 256 << 10;
    /** The sweep is over when this many depths in a row had room for the call. */
    private static final int CLEAN_DEPTHS_TO_END = 4;

    private static final int CALLS_PER_CONNECTION = 120;
    private static final int SMALL_BYTES = 16;
    /** More than one frame, and small enough that TCP holds the bytes of all calls. */
    private static final int LARGE_BYTES = 300;

    private static final int STREAM_BYTES = (CALLS_PER_CONNECTION + 2) * LARGE_BYTES;

    /** A constant, so that no lambda is linked while the stack is nearly full. */
    @SuppressWarnings("UnnecessaryLambda")
    private static final Consumer<SelectionKey> IGNORE = key -> {};

    /** The call that is made with little stack. */
    public enum Call {
        WRITE,
        READ,
        SELECT,
        CLOSE
    }

    // One thread at a time owns the fields: the one that overflows, and then the one that finishes.
    private final Call call;
    private final int id;
    private final SocketChannel channel;
    private final Selector selector = Selector.open();
    private final ByteBuffer out = ByteBuffer.allocateDirect(STREAM_BYTES);
    private final ByteBuffer in = ByteBuffer.allocateDirect(STREAM_BYTES + Integer.BYTES);
    /** By offset in the stream: the length of a write that started there and threw. */
    private final int[] uncertainWrites = new int[STREAM_BYTES + 1];
    /** By position in {@link #in}: how many bytes the reads that threw there may have taken. */
    private final int[] uncertainReads = new int[STREAM_BYTES + 1];

    private int offered;
    private int accepted;
    private int received;
    private int framesToSkip;
    private int calls;
    private int overflows;
    private @Nullable Throwable firstError;
    private @Nullable Throwable unexpected;
    private boolean failed;

    private DeepCalls(Options options, Call call, int id) throws IOException {
        this.call = call;
        this.id = id;
        while (out.hasRemaining()) {
            out.putInt(id << Short.SIZE | out.position());
        }
        channel = SocketChannel.open(options.address());
        channel.socket().setTcpNoDelay(true);
        exchange(SMALL_BYTES);
    }

    public static void main(String[] arguments) {
        Options options = new Options(arguments);
        Verdict.run(options.isClient() ? () -> runClient(options) : () -> runServer(options));
    }

    private static void runServer(Options options) throws Exception {
        List<Future<Boolean>> echoes = new ArrayList<>();
        try (ServerSocket listener = new ServerSocket()) {
            listener.bind(options.address());
            System.out.println("port " + listener.getLocalPort());
            // The client keeps its first connection open until it exits.
            Socket first = listener.accept();
            Tasks.spawn(() -> {
                try (listener) {
                    echo(first);
                }
            });
            while (true) {
                Socket socket;
                try {
                    socket = listener.accept();
                } catch (IOException closed) {
                    break;
                }
                echoes.add(Tasks.run(() -> echo(socket)));
            }
        }
        for (Future<Boolean> echo : echoes) {
            echo.get(AgentState.HANG.toMillis(), MILLISECONDS);
        }
    }

    private static void echo(Socket socket) throws IOException {
        int id = -1;
        int end = 0;
        try (socket) {
            socket.setTcpNoDelay(true);
            ByteBuffer stream = ByteBuffer.allocate(2 * STREAM_BYTES).limit(0);
            byte[] bytes = stream.array();
            for (int count; (count = socket.getInputStream().read(bytes, stream.limit(), STREAM_BYTES)) > 0; ) {
                for (stream.limit(stream.limit() + count); stream.remaining() >= Integer.BYTES; ) {
                    int cell = stream.getInt();
                    id = id < 0 ? cell >>> Short.SIZE : id;
                    if (cell >>> Short.SIZE != id || (cell & 0xffff) < end) {
                        System.out.printf("VIOLATION: connection %d has %08x after offset %d%n", id, cell, end);
                        return;
                    }
                    end = (cell & 0xffff) + Integer.BYTES;
                }
                socket.getOutputStream().write(bytes, stream.limit() - count, count);
            }
            System.out.println("clean-end " + id + " " + end);
        } catch (IOException e) {
            System.out.println("reset " + id + " " + end);
        }
    }

    private static void runClient(Options options) throws Exception {
        Call call = Call.valueOf(options.text("call", "WRITE"));
        DeepCalls bystander = new DeepCalls(options, call, MAX_DEPTH + 1);
        // Loads the JDK's classes for the call, since an overflow in an initialiser would break them for good.
        DeepCalls rehearsal = new DeepCalls(options, call, MAX_DEPTH + 2);
        rehearsal.prepare();
        for (int i = 0; i < 4; i++) {
            rehearsal.makeCall();
        }
        rehearsal.finish();

        int overflowed = 0;
        int cleanInARow = 0;
        for (int depth = options.count("from", 0);
                depth <= options.count("to", MAX_DEPTH) && cleanInARow < CLEAN_DEPTHS_TO_END;
                depth++) {
            DeepCalls connection = new DeepCalls(options, call, depth);
            connection.overflowAndFinish(depth);
            connection.within("another connection", () -> bystander.exchange(SMALL_BYTES));
            overflowed += connection.overflows > 0 ? 1 : 0;
            cleanInARow = connection.overflows > 0 ? 0 : cleanInARow + 1;
        }
        System.out.println("accepted " + bystander.id + " " + bystander.accepted);
        System.out.println("overflowed " + overflowed);
        System.out.println("clean-in-a-row " + cleanInARow);
    }

    private void overflowAndFinish(int depth) throws Exception {
        prepare();
        framesToSkip = depth;
        FutureTask<Boolean> deep = new FutureTask<>(this::recurse, true);
        Thread thread = new Thread(null, deep, "deep", STACK_BYTES);
        thread.setDaemon(true);
        thread.start();
        within("the overflowing thread", deep::get);
        if (unexpected != null) {
            throw new AssertionError(describe("the overflowing thread"), unexpected);
        }
        within("the finishing thread", this::finish);
    }

    private void within(String who, Callable<?> work) throws InterruptedException {
        try {
            Tasks.call(work).get(AgentState.HANG.toMillis(), MILLISECONDS);
        } catch (TimeoutException e) {
            throw new AssertionError(describe(who) + "it hangs\n" + Traces.ofThreads(), e);
        } catch (ExecutionException e) {
            throw new AssertionError(describe(who), e.getCause());
        }
    }

    private String describe(String who) {
        return "%s, after %s from depth %d with %d overflows, the first being %s"
                .formatted(who, call, id, overflows, firstError == null ? "none\n" : Traces.of(firstError));
    }

    private void prepare() throws IOException {
        if (call == Call.CLOSE) {
            exchange(LARGE_BYTES);
        }
        if (call != Call.WRITE) {
            // These bytes are for a read or a selection to find, or for a close to deliver.
            write(STREAM_BYTES - offered - LARGE_BYTES);
        }
        if (call == Call.SELECT) {
            channel.configureBlocking(false).register(selector, SelectionKey.OP_READ);
            // The JDK forgets a registration if it overflows while passing it to the kernel.
            selector.selectNow(IGNORE);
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
        if (framesToSkip-- > 0 || failed || calls >= CALLS_PER_CONNECTION) {
            return;
        }
        calls++;
        try {
            makeCall();
        } catch (StackOverflowError e) {
            firstError = overflows++ == 0 ? e : firstError;
        } catch (IOException e) {
            // The agent may report an overflow as a reset.
            firstError = overflows++ == 0 ? e : firstError;
            failed = true;
        } catch (Throwable e) {
            unexpected = e;
            failed = true;
        }
    }

    private void makeCall() throws IOException {
        if (call == Call.WRITE) {
            write((id + calls) % 2 == 0 ? SMALL_BYTES : LARGE_BYTES);
        } else if (call == Call.READ) {
            read(SMALL_BYTES);
        } else if (call == Call.SELECT) {
            selector.select(IGNORE, 1);
        } else {
            channel.close();
        }
    }

    private void write(int bytes) throws IOException {
        int start = offered;
        offered += bytes;
        uncertainWrites[start] = bytes;
        channel.write(out.limit(offered).position(start));
        uncertainWrites[start] = 0;
        accepted = offered;
    }

    /** Returns false at the end of the stream. */
    private boolean read(int most) throws IOException {
        uncertainReads[received] += most;
        int count = channel.read(in.limit(received + most).position(received));
        uncertainReads[received] -= most;
        received += count < 0 ? 0 : count;
        return count >= 0;
    }

    /** For a connection on which no call has thrown. */
    private boolean exchange(int bytes) throws IOException {
        write(bytes);
        while (received < accepted) {
            if (!read(accepted - received)) {
                throw new EOFException("a clean end after " + received + " of " + accepted + " bytes");
            }
        }
        checkEcho();
        return true;
    }

    /** Returns the offset in the stream up to which the echo has come. */
    private int checkEcho() {
        int expected = 0;
        for (int position = 0; position + Integer.BYTES <= received; position += Integer.BYTES) {
            int cell = in.clear().getInt(position);
            int offset = cell & 0xffff;
            while (expected < offset && uncertainWrites[expected] > 0) {
                expected += uncertainWrites[expected];
            }
            if (cell >>> Short.SIZE != id || offset < expected || offset > expected + uncertainReads[position]) {
                throw new AssertionError("the echo has %08x where offset %d is due".formatted(cell, expected));
            }
            expected = offset + Integer.BYTES;
        }
        return expected;
    }

    private boolean finish() throws IOException {
        try (channel;
                selector) {
            if (call == Call.SELECT && selector.selectNow(IGNORE) == 0) {
                // The echo is unread, so a selector that blocks here has lost the channel's readiness.
                selector.select(IGNORE);
            }
            selector.close();
            if (channel.isOpen()) {
                channel.configureBlocking(true);
                write(STREAM_BYTES - offered);
                channel.shutdownOutput();
                while (read(in.capacity() - received)) {
                    // The echo is checked as a whole.
                }
                if (checkEcho() != STREAM_BYTES && !failed) {
                    throw new AssertionError("a clean end at offset " + checkEcho() + " of " + STREAM_BYTES);
                }
            }
        } catch (IOException reset) {
            if (overflows == 0 || call == Call.SELECT) {
                throw reset;
            }
            checkEcho();
        }
        System.out.println("accepted " + id + " " + accepted);
        return true;
    }
}
