package io.rdmasock.core.control;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rdmasock.bindings.libc.LibC;
import io.rdmasock.bindings.libc.MemoryFile;
import io.rdmasock.bindings.libc.NativeException;
import io.rdmasock.bindings.libc.UnixConnection;
import io.rdmasock.bindings.libc.UnixListener;
import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.Log;
import io.rdmasock.core.loop.PendingHandshake;
import io.rdmasock.core.loop.Reactor;
import io.rdmasock.core.loop.UnixAcceptor;
import java.io.IOException;
import java.util.List;
import java.util.Map;

/** Takes commands on an abstract Unix socket, from the process's own user and root. Owned by the reactor. */
public final class ControlServer {
    private static final int ROOT = 0;

    private final AgentStatus status;

    private ControlServer(AgentStatus status) {
        this.status = status;
    }

    public static void open(AgentStatus status) {
        Reactor reactor = status.engine().reactor();
        if (reactor.withoutNatives() != null) {
            return;
        }
        ControlServer server = new ControlServer(status);
        try {
            String name = Request.SOCKET_PREFIX + LibC.C.getpid() + "-" + Long.toHexString(System.nanoTime());
            UnixAcceptor.open(reactor, new UnixListener(name), server::stepFor);
        } catch (IOException e) {
            Log.notice("stat, off and on can't reach this process: " + e.getMessage());
        }
    }

    private PendingHandshake.Step stepFor(UnixConnection client) {
        return new PendingHandshake.Step() {
            @Override
            public void received(UnixConnection.Message message) throws IOException {
                int uid = client.peerUid();
                answer(
                        client,
                        uid == ROOT || uid == LibC.C.geteuid()
                                ? execute(new String(message.bytes(), UTF_8))
                                : refusal("only the process's own user and root may ask it"));
                client.close();
            }

            @Override
            public void failed(FallbackCause why) {}
        };
    }

    private List<Map<String, Object>> execute(String word) {
        for (Request request : Request.values()) {
            if (request.name().equals(word)) {
                if (request == Request.OFF || request == Request.ON) {
                    status.engine().switchOff(request == Request.OFF);
                }
                return request == Request.STAT ? status.rows() : List.of(status.summary());
            }
        }
        return refusal("its agent, version " + status.version() + ", does not know this command");
    }

    private static List<Map<String, Object>> refusal(String why) {
        return List.of(Map.of(ControlClient.ERROR, why));
    }

    /** The answer goes as a file, so that a client that does not read it can't block the reactor. */
    private static void answer(UnixConnection client, List<Map<String, Object>> rows) throws NativeException {
        int file = MemoryFile.holding(Rows.encode(rows));
        try {
            client.send(new byte[1], file);
        } finally {
            LibC.C.close(file);
        }
    }
}
