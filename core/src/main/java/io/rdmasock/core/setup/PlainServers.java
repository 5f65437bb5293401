package io.rdmasock.core.setup;

import io.rdmasock.bindings.libc.Processes;
import io.rdmasock.bindings.libc.TcpOwners;
import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.loop.Reactor;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Tells a server on this host that has no agent from one whose agent is still loading. An agent of any release has its
 * reactor thread before the application can listen. Owned by the reactor.
 */
final class PlainServers {
    private static final int MAX_REMEMBERED = 256;

    /** By the inode of a listening socket: its process if that has no agent, or else an empty string. */
    private final Map<Long, String> byListener = new HashMap<>();

    /** Returns the refusal if the server is known to have no agent. Needs the agent's native code. */
    @Nullable
    FallbackCause refusalFor(InetSocketAddress server) {
        long inode = TcpOwners.inodeOfListener(server);
        if (inode == TcpOwners.NOBODY) {
            return null;
        }
        String pid = byListener.get(inode);
        if (pid == null) {
            if (byListener.size() >= MAX_REMEMBERED) {
                byListener.clear();
            }
            pid = holderWithoutAgent(inode);
            byListener.put(inode, pid);
        }
        return pid.isEmpty()
                ? null
                : new FallbackCause(Reason.NO_AGENT, "the server is process " + pid + ", in which no agent runs");
    }

    private static String holderWithoutAgent(long inode) {
        // Some sandboxes do not show the names of threads.
        if (!Processes.mayHaveThread("self", Reactor.THREAD_NAME)) {
            return "";
        }
        List<String> holders = Processes.holdingSocket(inode);
        for (String pid : holders) {
            if (Processes.mayHaveThread(pid, Reactor.THREAD_NAME)) {
                return "";
            }
        }
        return holders.isEmpty() ? "" : holders.get(0);
    }
}
