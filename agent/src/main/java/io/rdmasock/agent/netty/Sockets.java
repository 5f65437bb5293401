package io.rdmasock.agent.netty;

import static io.rdmasock.bindings.libc.LibcConstants.EALREADY;
import static io.rdmasock.bindings.libc.LibcConstants.EINPROGRESS;

import io.rdmasock.agent.socket.DivertedSocket;
import io.rdmasock.agent.socket.Status;
import io.rdmasock.core.common.FdTable;
import io.rdmasock.core.common.InternalErrors;
import io.rdmasock.core.common.Reason;
import java.io.FileDescriptor;
import java.io.IOException;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;
import sun.nio.ch.RdmaSockHooks;
import sun.nio.ch.RdmaSockJdk;
import sun.nio.ch.RdmaSockRaw;
import sun.nio.ch.RdmaSockSocket;

/** Shows Netty's sockets to the hooks that select the JDK's, and knows those that were selected. Safe for any thread. */
final class Sockets {
    private static final int CONNECTED = 1;

    private final RdmaSockHooks hooks;

    /** Of selected sockets and listeners. An entry is made first, so that no diverted socket can lack one. */
    private final FdTable<FileDescriptor> descriptors = new FdTable<>();

    /** Tells the hooks which sockets must never have a link. An entry lasts until its socket is closed. */
    private final FdTable<Reason> tcpOnly;

    Sockets(RdmaSockHooks hooks, FdTable<Reason> tcpOnly) {
        this.tcpOnly = tcpOnly;
        this.hooks = hooks;
    }

    @Nullable
    DivertedSocket get(int fd) {
        FileDescriptor descriptor = descriptors.get(fd);
        return descriptor == null ? null : (DivertedSocket) RdmaSockSocket.of(descriptor);
    }

    /** Takes and returns the result of connect. Netty closes the socket if this throws. */
    long connected(int fd, InetSocketAddress remote, long result) throws IOException {
        // A connect after a TCP Fast Open attempt finds the handshake under way.
        boolean hasBegun = result == 0 || result == -EINPROGRESS || result == -EALREADY;
        FileDescriptor descriptor = RdmaSockJdk.descriptor(fd);
        if (!hasBegun || descriptors.get(fd) != null || !RdmaSockRaw.isTcp(descriptor)) {
            return result;
        }
        descriptors.put(fd, descriptor);
        int status = hooks.connected(descriptor, remote, result == 0 ? CONNECTED : Status.WOULD_BLOCK);
        forgetUnlessSelected(fd);
        return result == 0 && status != CONNECTED ? -EINPROGRESS : result;
    }

    void listening(int fd) {
        try {
            FileDescriptor descriptor = RdmaSockJdk.descriptor(fd);
            descriptors.reserve(fd);
            if (descriptors.get(fd) == null && RdmaSockRaw.isTcp(descriptor) && hooks.listening(descriptor)) {
                descriptors.put(fd, descriptor);
            }
        } catch (Throwable error) {
            InternalErrors.record(error);
        }
    }

    /** Throws nothing, since Netty would never learn of the new descriptor. */
    void accepted(int listenerFd, int fd) {
        FileDescriptor listener = descriptors.get(listenerFd);
        if (listener == null) {
            return;
        }
        try {
            FileDescriptor descriptor = RdmaSockJdk.descriptor(fd);
            Reason inherited = tcpOnly.get(listenerFd);
            if (inherited != null) {
                tcpOnly.put(fd, inherited);
            }
            descriptors.put(fd, descriptor);
            hooks.accepted(listener, descriptor, RdmaSockRaw.remoteAddress(descriptor));
        } catch (IOException alreadyReset) {
            // Netty's first read reports it.
        } catch (Throwable error) {
            InternalErrors.record(error);
        }
        forgetUnlessSelected(fd);
    }

    /** The socket has got a key for TCP_MD5SIG. It may be unconnected, connected, or a listener. */
    void signed(int fd) {
        tcpOnly.put(fd, Reason.TCP_MD5SIG);
        DivertedSocket socket = get(fd);
        if (socket != null) {
            socket.connection.linkControl.stayOnTcp(Reason.TCP_MD5SIG);
        }
    }

    private void forgetUnlessSelected(int fd) {
        if (get(fd) == null) {
            descriptors.remove(fd);
        }
    }

    /** If this throws, the agent may still use the descriptor, which then has to stay open. */
    void closing(int fd) {
        tcpOnly.remove(fd);
        FileDescriptor descriptor = descriptors.get(fd);
        if (descriptor == null) {
            return;
        }
        if (RdmaSockSocket.of(descriptor) instanceof DivertedSocket socket) {
            socket.release();
        } else {
            hooks.listenerClosing(descriptor);
        }
        descriptors.remove(fd);
    }
}
