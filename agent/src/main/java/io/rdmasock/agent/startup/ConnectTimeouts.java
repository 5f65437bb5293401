package io.rdmasock.agent.startup;

import io.rdmasock.agent.socket.DivertedSocket;
import io.rdmasock.core.metrics.ConnectionSnapshot;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import sun.nio.ch.RdmaSockSocket;

/** Says why a connect timed out although TCP had connected, or returns null. Safe for any thread. */
final class ConnectTimeouts implements Function<RdmaSockSocket, @Nullable String> {
    @Override
    public @Nullable String apply(RdmaSockSocket socket) {
        ConnectionSnapshot waiting = socket instanceof DivertedSocket diverted && diverted.connection.isRequired()
                ? diverted.connection.linkControl.snapshot()
                : null;
        return waiting == null
                ? null
                : "rdma-sock: no link to " + waiting.remote() + " yet, and its rule has mode=require: "
                        + waiting.whyOnTcp().describe();
    }
}
