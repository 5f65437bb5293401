package sun.nio.ch;

import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * What Netty's rewritten classes call around their native methods. A method whose name begins with "after" takes the
 * native method's result, and returns the result for Netty. Any other runs first, and returns that result or
 * {@link #PROCEED}. A result is a count or a negated errno. A {@code caller} is the class that makes the native call.
 */
public abstract class RdmaSockNetty {
    public static final long PROCEED = RdmaSockSocket.PROCEED;

    /** Set before any class of Netty's is rewritten. */
    public static volatile @Nullable RdmaSockNetty active;

    protected RdmaSockNetty() {}

    public abstract long read(int fd, long address, int position, int limit) throws IOException;

    public abstract long read(int fd, ByteBuffer buffer, int position, int limit) throws IOException;

    public abstract long write(int fd, long address, int position, int limit) throws IOException;

    public abstract long write(int fd, ByteBuffer buffer, int position, int limit) throws IOException;

    public abstract long writev(int fd, long iovecs, int count) throws IOException;

    public abstract long writev(int fd, ByteBuffer[] buffers, int offset, int count, long maxBytes) throws IOException;

    public abstract long sendFile(int fd, Object region, long start, long offset, long length) throws IOException;

    public abstract long afterSendFile(int fd, long result) throws IOException;

    public abstract long splice(int in, int out, long length) throws IOException;

    public abstract long sendFd(int passed) throws IOException;

    public abstract long sendTo(Class<?> caller, byte[] address, int scope, int port, int flags) throws IOException;

    public abstract long afterSendTo(
            Class<?> caller, int fd, byte[] address, int scope, int port, int flags, long result) throws IOException;

    public abstract long afterConnect(Class<?> caller, int fd, byte[] address, int scope, int port, long result)
            throws IOException;

    public abstract long afterFinishConnect(int fd, long result) throws IOException;

    public abstract long afterListen(Class<?> caller, int fd, long result);

    public abstract long afterAccept(int listener, long result);

    /** A null key removes an earlier one. */
    public abstract long afterSetTcpMd5Sig(int fd, byte @Nullable [] key, long result);

    public abstract long shutdown(int fd, boolean input, boolean output) throws IOException;

    public abstract long close(int fd);

    public abstract long epollAdd(Class<?> caller, int epfd, int fd, int events);

    public abstract long epollModify(Class<?> caller, int epfd, int fd, int events);

    public abstract long epollDelete(Class<?> caller, int epfd, int fd);

    public abstract long epollWait(int epfd, long array, int capacity, int timeoutMillis) throws IOException;

    public abstract long epollPoll(int epfd, long array, int capacity) throws IOException;

    /** For the wait of Netty 4.1.75 and older, which has to set its timer. */
    public abstract long epollWaitWithTimer(int epfd, long array, int capacity);

    public abstract long afterEpollWait(int epfd, long array, int capacity, long result) throws IOException;

    /** The result has the count in its upper half, and says in its lower half whether the timer was set. */
    public abstract long epollWaitPacked(int epfd, long array, int capacity, int seconds, int nanos) throws IOException;

    public abstract long afterEpollWaitPacked(int epfd, long array, int capacity, long result) throws IOException;

    /** Returns 1 if the Netty of this io_uring class could use epoll, else 0. */
    public abstract long hasEpoll(Class<?> caller);
}
