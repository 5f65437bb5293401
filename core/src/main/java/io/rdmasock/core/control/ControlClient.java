package io.rdmasock.core.control;

import static io.rdmasock.bindings.libc.LibcConstants.POLLIN;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.rdmasock.bindings.libc.MemoryFile;
import io.rdmasock.bindings.libc.PollSet;
import io.rdmasock.bindings.libc.UnixClient;
import io.rdmasock.bindings.libc.UnixConnection;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Finds the agents of this network namespace, and sends them commands. */
public final class ControlClient {
    /** The only field of an answer that is a refusal. */
    public static final String ERROR = "error";

    private static final int PATIENCE_MILLIS = 10_000;
    private static final int MAX_ANSWER_BYTES = 256 << 20;
    private static final Pattern NAME = Pattern.compile("(?m)@(" + Request.SOCKET_PREFIX + "[\\w-]+)$");

    private ControlClient() {}

    /** The socket of each agent, by the process id that the kernel gives for it, so that none can pose as another. */
    public static SortedMap<Long, String> agents() throws IOException {
        SortedMap<Long, String> agents = new TreeMap<>();
        Matcher names = NAME.matcher(Files.readString(Path.of("/proc/self/net/unix"), ISO_8859_1));
        for (String name :
                names.results().map(found -> found.group(1)).distinct().toList()) {
            try (UnixConnection connection = UnixClient.connect(name)) {
                // A process that this one can't see has the id 0.
                if (connection != null && connection.peerPid() != 0) {
                    agents.put((long) connection.peerPid(), name);
                }
            }
        }
        return agents;
    }

    /** Returns at least one row. */
    public static List<Map<String, Object>> ask(long pid, String socket, Request request) throws IOException {
        try (UnixConnection connection = UnixClient.connect(socket);
                PollSet poll = new PollSet(1)) {
            if (connection == null || connection.peerPid() != pid) {
                throw new IOException("it has ended");
            }
            connection.send(request.name().getBytes(UTF_8), UnixConnection.NO_FD);
            poll.set(0, connection.fd(), POLLIN);
            poll.await(PATIENCE_MILLIS);
            UnixConnection.Message answer = connection.receive(1);
            if (answer == null || answer.passedFd() == UnixConnection.NO_FD) {
                throw new IOException("its agent does not answer; the process may be stopped, or out of descriptors");
            }
            List<Map<String, Object>> rows = Rows.decode(MemoryFile.readAndClose(answer.passedFd(), MAX_ANSWER_BYTES));
            if (rows.isEmpty() || rows.get(0).containsKey(ERROR)) {
                throw new IOException(
                        rows.isEmpty()
                                ? "its answer is empty"
                                : String.valueOf(rows.get(0).get(ERROR)));
            }
            return rows;
        }
    }
}
