package io.rdmasock.core.control;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rdmasock.bindings.libc.LibC;
import io.rdmasock.bindings.libc.MemoryFile;
import io.rdmasock.bindings.libc.NativeException;
import io.rdmasock.bindings.libc.UnixConnection;
import io.rdmasock.bindings.libc.UnixListener;
import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.GiveUp;
import io.rdmasock.core.common.InternalErrors;
import io.rdmasock.core.common.Log;
import io.rdmasock.core.common.UserIds;
import io.rdmasock.core.config.ConfigException;
import io.rdmasock.core.loop.PendingHandshake;
import io.rdmasock.core.loop.Reactor;
import io.rdmasock.core.loop.UnixAcceptor;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;

/**
 * Takes commands on an abstract Unix socket, from the process's own user and root. Owned by the reactor. Commands that
 * wait or walk through all connections run on a thread of their own.
 */
public final class ControlServer {
    private static final int ROOT = 0;

    private static final int MAX_RUNNING = 8;

    private final AgentStatus status;
    private final Reloader reloader;
    private final ControlKey key = new ControlKey();
    private final Semaphore room = new Semaphore(MAX_RUNNING);

    private ControlServer(AgentStatus status, Reloader reloader) {
        this.status = status;
        this.reloader = reloader;
    }

    public static void open(AgentStatus status, Reloader reloader) {
        Reactor reactor = status.engine().reactor();
        if (reactor.withoutNatives() != null) {
            return;
        }
        ControlServer server = new ControlServer(status, reloader);
        try {
            String name = Request.SOCKET_PREFIX + LibC.C.getpid() + "-" + Long.toHexString(System.nanoTime());
            UnixAcceptor.open(reactor, new UnixListener(name), server::stepFor);
        } catch (IOException e) {
            Log.notice(Log.Level.WARNING, "commands such as stat can't reach this process: " + e.getMessage());
        }
    }

    private PendingHandshake.Step stepFor(UnixConnection client) {
        return new PendingHandshake.Step() {
            @Override
            public void received(UnixConnection.Message message) throws IOException {
                serve(client, new String(message.bytes(), UTF_8).split(" ", 2));
            }

            @Override
            public void failed(FallbackCause why) {}
        };
    }

    /** @param words the request, and perhaps the key */
    private void serve(UnixConnection client, String[] words) throws IOException {
        boolean isKnown = needsNoKey(client.peerUid(), client.peerPid());
        Request request = Request.named(words[0]);
        if (!isKnown && !(words.length == 2 && key.matches(words[1]))) {
            key.publish();
            answer(client, refusal(ControlClient.STRANGER, "only the process's own user and root may ask it"));
        } else if (request == null) {
            answer(
                    client,
                    refusal("its agent, version " + status.version()
                            + ", does not know this command; use that release's jar"));
        } else if (request == Request.OFF || request == Request.ON) {
            // These have to work even if no thread can be started.
            answer(client, execute(request));
        } else if (!room.tryAcquire()) {
            answer(client, refusal("its agent is busy with other commands"));
        } else if (!startThread(client, request)) {
            answer(client, executeOnReactor(request));
        }
    }

    /** Older versions of gVisor describe every peer as the process that asks. */
    static boolean needsNoKey(int uid, int pid) {
        return (uid == ROOT || uid == LibC.C.geteuid())
                && UserIds.ofThisProcess().isOneUser(uid)
                && pid != LibC.C.getpid();
    }

    /** Returns false if there is no thread to be had. That is no reason to give links up, since looking changes nothing. */
    private boolean startThread(UnixConnection client, Request request) {
        boolean isStarted = false;
        try {
            if (GiveUp.cause() == null) {
                Thread thread = new Thread(null, () -> answerOnThread(client, request), "rdma-sock-command", 0, false);
                thread.setDaemon(true);
                thread.start();
                isStarted = true;
            }
        } catch (OutOfMemoryError | SecurityException noThread) {
            // The reactor answers.
        } finally {
            if (!isStarted) {
                room.release();
            }
        }
        return isStarted;
    }

    /** The reactor must not wait for a round trip or for a name. */
    private List<Map<String, Object>> executeOnReactor(Request request) {
        return switch (request) {
            case DETAILS -> status.rowsAtOnce();
            case RELOAD -> refusal(GiveUp.cause() == null ? "its agent can't start a thread" : GiveUp.line());
            default -> execute(request);
        };
    }

    private void answerOnThread(UnixConnection client, Request request) {
        try (client) {
            answer(client, execute(request));
        } catch (NativeException gone) {
            // A command that has been stopped needs no answer.
        } catch (Throwable error) {
            InternalErrors.record(error);
        } finally {
            room.release();
        }
    }

    private List<Map<String, Object>> execute(Request request) {
        if (request == Request.OFF || request == Request.ON) {
            status.engine().switchOff(request == Request.OFF);
        }
        return switch (request) {
            case DETAILS -> status.rows();
            case METRICS -> Metrics.of(status);
            case RELOAD -> reload();
            case SUMMARY, OFF, ON -> List.of(status.summary());
        };
    }

    private List<Map<String, Object>> reload() {
        try {
            return List.of(reloader.reload());
        } catch (ConfigException e) {
            return refusal(ControlClient.MISTAKE, String.valueOf(e.getMessage()));
        } catch (IOException e) {
            return refusal(String.valueOf(e.getMessage()));
        }
    }

    private static List<Map<String, Object>> refusal(String why) {
        return refusal("", why);
    }

    private static List<Map<String, Object>> refusal(String kind, String why) {
        return List.of(Map.of(ControlClient.ERROR, why, ControlClient.ERROR_KIND, kind));
    }

    /** The answer goes as a file, so that a client that does not read it can't block the agent. */
    private static void answer(UnixConnection client, List<Map<String, Object>> rows) throws NativeException {
        int file = MemoryFile.holding(Rows.encode(rows));
        try {
            client.send(new byte[1], file);
        } finally {
            LibC.C.close(file);
        }
        client.close();
    }
}
