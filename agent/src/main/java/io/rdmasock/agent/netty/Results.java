package io.rdmasock.agent.netty;

import static io.rdmasock.bindings.libc.LibcConstants.EACCES;
import static io.rdmasock.bindings.libc.LibcConstants.EAGAIN;
import static io.rdmasock.bindings.libc.LibcConstants.ECONNABORTED;
import static io.rdmasock.bindings.libc.LibcConstants.ECONNREFUSED;
import static io.rdmasock.bindings.libc.LibcConstants.ECONNRESET;
import static io.rdmasock.bindings.libc.LibcConstants.EFAULT;
import static io.rdmasock.bindings.libc.LibcConstants.EHOSTDOWN;
import static io.rdmasock.bindings.libc.LibcConstants.EHOSTUNREACH;
import static io.rdmasock.bindings.libc.LibcConstants.ENETUNREACH;
import static io.rdmasock.bindings.libc.LibcConstants.ENONET;
import static io.rdmasock.bindings.libc.LibcConstants.ENOPROTOOPT;
import static io.rdmasock.bindings.libc.LibcConstants.ENOTCONN;
import static io.rdmasock.bindings.libc.LibcConstants.EOPNOTSUPP;
import static io.rdmasock.bindings.libc.LibcConstants.EPIPE;
import static io.rdmasock.bindings.libc.LibcConstants.EPROTO;
import static io.rdmasock.bindings.libc.LibcConstants.ETIMEDOUT;

import io.rdmasock.agent.socket.Status;
import java.io.IOException;
import java.util.Map;

/** Turns the JDK's results and exceptions into what Netty's native methods return, from which Netty makes its own. */
final class Results {
    /** The JDK's exceptions have the C library's text, and no number. */
    private static final Map<String, Integer> ERRNO_BY_TEXT = Map.ofEntries(
            Map.entry("Connection reset", ECONNRESET),
            Map.entry("Connection reset by peer", ECONNRESET),
            Map.entry("Broken pipe", EPIPE),
            Map.entry("Connection timed out", ETIMEDOUT),
            Map.entry("Connection refused", ECONNREFUSED),
            Map.entry("Software caused connection abort", ECONNABORTED),
            Map.entry("Transport endpoint is not connected", ENOTCONN),
            Map.entry("No route to host", EHOSTUNREACH),
            Map.entry("Network is unreachable", ENETUNREACH),
            Map.entry("Host is down", EHOSTDOWN),
            Map.entry("Machine is not on the network", ENONET),
            Map.entry("Permission denied", EACCES),
            Map.entry("Protocol error", EPROTO),
            Map.entry("Protocol not available", ENOPROTOOPT),
            Map.entry("Operation not supported", EOPNOTSUPP),
            Map.entry("Bad address", EFAULT));

    private Results() {}

    /** A non-blocking call is never interrupted. */
    static long ofStatus(long status) {
        return status >= Status.END_OF_STREAM ? Math.max(status, 0) : -EAGAIN;
    }

    /** Throws an exception that stands for no errno, such as the agent's own reset. */
    static long ofFailure(IOException failure) throws IOException {
        Integer errno = ERRNO_BY_TEXT.get(String.valueOf(failure.getMessage()));
        if (errno == null) {
            throw failure;
        }
        return -errno;
    }
}
