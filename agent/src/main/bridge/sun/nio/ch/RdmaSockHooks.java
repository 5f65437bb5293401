package sun.nio.ch;

import java.io.FileDescriptor;
import java.io.IOException;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/** What the agent has to hear of besides the calls on its own sockets. */
public abstract class RdmaSockHooks {
    /** Null until every rewrite is known to be in place; the JDK runs as ever until then. */
    static volatile @Nullable RdmaSockHooks active;

    protected RdmaSockHooks() {}

    protected final void activate() {
        active = this;
    }

    /** TCP's connect has returned {@code status}. Returns the status for the JDK. */
    public abstract int connected(FileDescriptor socket, InetSocketAddress remote, int status) throws IOException;

    /** Whether a connect to this address is to fail without a link. */
    public abstract boolean mayRequireLink(InetSocketAddress server);

    /** Returns whether the agent wants to hear of its accepts and its close. */
    public abstract boolean listening(FileDescriptor listener);

    public abstract void accepted(FileDescriptor listener, FileDescriptor socket, InetSocketAddress remote);

    public abstract void listenerClosing(FileDescriptor listener);

    protected abstract void pollSelectorInUse();

    protected abstract void epollCreated(int epfd);

    protected abstract int epollControl(int epfd, int operation, int fd, int events);

    protected abstract int epollWait(int epfd, long array, int capacity, int timeoutMillis) throws IOException;

    protected abstract void selectorWoken(int epfd);

    public abstract void epollClosing(int epfd);
}
