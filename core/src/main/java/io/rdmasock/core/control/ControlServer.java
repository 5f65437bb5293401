package io.rdmasock.core.control;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rdmasock.bindings.LibC;
import io.rdmasock.bindings.MemoryFile;
import io.rdmasock.bindings.NativeException;
import io.rdmasock.bindings.UnixConnection;
import io.rdmasock.bindings.UnixListener;
import io.rdmasock.core.link.Reactor;
import io.rdmasock.core.link.shm.Door;
import io.rdmasock.core.link.shm.Meeting;
import io.rdmasock.core.stats.Cause;
import io.rdmasock.core.stats.Log;
import java.io.IOException;
import java.util.List;
import java.util.Map;

/** Takes commands on an abstract Unix socket, from the process's own user and root. For the agent's thread. */
public final class ControlServer {
    private static final int ROOT = 0;

    private final Overview overview;

    private ControlServer(Overview overview) {
        this.overview = overview;
    }

    public static void open(Overview overview) {
        Reactor reactor = overview.engine().reactor();
        if (reactor.withoutNatives() != null) {
            return;
        }
        ControlServer server = new ControlServer(overview);
        try {
            String name = Request.SOCKET_PREFIX + LibC.C.getpid() + "-" + Long.toHexString(System.nanoTime());
            Door.open(reactor, new UnixListener(name), server::stepFor);
        } catch (IOException e) {
            Log.line("stat, off and on can't reach this process: " + e.getMessage());
        }
    }

    private Meeting.Step stepFor(UnixConnection caller) {
        return new Meeting.Step() {
            @Override
            public void received(UnixConnection.Message message) throws IOException {
                int uid = caller.peerUid();
                answer(
                        caller,
                        uid == ROOT || uid == LibC.C.geteuid()
                                ? obey(new String(message.bytes(), UTF_8))
                                : refusal("only the process's own user and root may ask it"));
                caller.close();
            }

            @Override
            public void failed(Cause why) {}
        };
    }

    private List<Map<String, Object>> obey(String word) {
        for (Request request : Request.values()) {
            if (request.name().equals(word)) {
                if (request == Request.OFF || request == Request.ON) {
                    overview.engine().switchOff(request == Request.OFF);
                }
                return request == Request.STAT ? overview.rows() : List.of(overview.summary());
            }
        }
        return refusal("its agent, version " + overview.version() + ", does not know this command");
    }

    private static List<Map<String, Object>> refusal(String why) {
        return List.of(Map.of(ControlClient.ERROR, why));
    }

    /** The answer goes as a file, so that a caller that does not read it can't hold this thread up. */
    private static void answer(UnixConnection caller, List<Map<String, Object>> rows) throws NativeException {
        int file = MemoryFile.holding(Rows.encode(rows));
        try {
            caller.send(new byte[1], file);
        } finally {
            LibC.C.close(file);
        }
    }
}
