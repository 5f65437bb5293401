package io.rdmasock.agent.hooks;

import static java.util.Objects.requireNonNull;

import io.rdmasock.core.connection.Calls;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.SocketChannel;
import java.security.AccessController;
import java.security.PrivilegedActionException;
import java.security.PrivilegedExceptionAction;
import org.jspecify.annotations.Nullable;
import sun.nio.ch.RdmaSockJdk;
import sun.nio.ch.RdmaSockSocket;

/** Sends a file: by the JDK's sendfile until the socket is seized, and then through the channel's write. */
final class FileTransfer {
    /** Small enough to stay in the cache between its two copies. */
    private static final int CHUNK_BYTES = 128 << 10;

    /** The JDK's method whose start calls {@link #send}, or null if it is out of reach. */
    private static final @Nullable Method SENDFILE = findSendfile();
    /** Set while a thread calls that method from here. */
    private static final ThreadLocal<Boolean> INSIDE = new ThreadLocal<>();

    private FileTransfer() {}

    @SuppressWarnings("removal")
    private static @Nullable Method findSendfile() {
        PrivilegedExceptionAction<@Nullable Method> find = () -> {
            for (Method method : Class.forName("sun.nio.ch.FileChannelImpl").getDeclaredMethods()) {
                if (method.getName().matches("transferToDirect(ly)?")) {
                    method.setAccessible(true);
                    return method;
                }
            }
            return null;
        };
        try {
            return AccessController.doPrivileged(find);
        } catch (PrivilegedActionException | RuntimeException e) {
            return null;
        }
    }

    /** Returns a count, one of the JDK's statuses, or {@link RdmaSockSocket#PROCEED}. */
    static long send(Calls calls, FileChannel file, long position, int count, SocketChannel channel)
            throws IOException {
        if (INSIDE.get() != null) {
            return RdmaSockSocket.PROCEED;
        }
        long sent = SENDFILE == null
                ? Calls.NOT_PLAIN
                : calls.sendFile(count, () -> sendfile(file, position, count, channel));
        if (sent == Calls.NOT_PLAIN) {
            return copy(file, position, count, channel);
        }
        boolean wasCutShort = sent >= 0 && sent < count && channel.isBlocking() && calls.isSeized();
        return wasCutShort ? sent + copy(file, position + sent, count - (int) sent, channel) : sent;
    }

    private static long sendfile(FileChannel file, long position, int count, SocketChannel channel) throws IOException {
        INSIDE.set(true);
        try {
            return (Long) requireNonNull(SENDFILE).invoke(file, position, count, channel);
        } catch (InvocationTargetException e) {
            if (e.getCause() instanceof IOException failure) {
                throw failure;
            }
            if (e.getCause() instanceof Error error) {
                throw error;
            }
            throw (RuntimeException) requireNonNull(e.getCause());
        } catch (IllegalAccessException e) {
            throw new IllegalStateException(e);
        } finally {
            INSIDE.remove();
        }
    }

    private static long copy(FileChannel file, long position, int count, SocketChannel channel) throws IOException {
        ByteBuffer chunk = RdmaSockJdk.borrowBuffer(Math.min(count, CHUNK_BYTES));
        long total = 0;
        try {
            while (total < count) {
                chunk.clear().limit((int) Math.min(count - total, CHUNK_BYTES));
                if (file.read(chunk, position + total) <= 0) {
                    break;
                }
                total += channel.write(chunk.flip());
                if (chunk.hasRemaining()) {
                    break;
                }
            }
            return total;
        } finally {
            RdmaSockJdk.returnBuffer(chunk);
        }
    }
}
