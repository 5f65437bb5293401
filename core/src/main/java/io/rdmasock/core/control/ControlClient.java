package io.rdmasock.core.control;

import static io.rdmasock.bindings.libc.LibcConstants.POLLIN;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.rdmasock.bindings.libc.MemoryFile;
import io.rdmasock.bindings.libc.NetworkNamespaces;
import io.rdmasock.bindings.libc.PollSet;
import io.rdmasock.bindings.libc.Processes;
import io.rdmasock.bindings.libc.UnixClient;
import io.rdmasock.bindings.libc.UnixConnection;
import io.rdmasock.core.config.ConfigException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.BiPredicate;
import java.util.regex.Pattern;

/** Finds the agents of the network namespaces that this process may enter, and sends them commands. */
public final class ControlClient {
    // The fields of an answer that is a refusal, and the kinds of refusal that a client acts on.
    static final String ERROR = "error";
    static final String ERROR_KIND = "errorKind";
    static final String STRANGER = "stranger";
    static final String MISTAKE = "mistake";

    private static final int PATIENCE_MILLIS = 10_000;
    private static final int MAX_ANSWER_BYTES = 256 << 20;

    /** A line of /proc/net/unix, which ends in the socket's inode and name. */
    private static final Pattern SOCKET = Pattern.compile("(?m) (\\d+) @(" + Request.SOCKET_PREFIX + "[\\w-]+)$");

    /** Where an agent takes commands. */
    public record Address(String namespace, String socket) {
        Optional<UnixConnection> connect() throws IOException {
            return NetworkNamespaces.callIn(namespace, () -> Optional.ofNullable(UnixClient.connect(socket)));
        }
    }

    private ControlClient() {}

    /** The address of each agent, by the process id that the kernel gives for it, so that none can pose as another. */
    public static SortedMap<Long, Address> agents() throws IOException {
        SortedMap<Long, Address> agents = new TreeMap<>();
        for (String namespace : NetworkNamespaces.visible()) {
            try {
                addAgents(namespace, (inode, name) -> true, agents);
            } catch (IOException forbiddenOrGone) {
                if (namespace.equals(NetworkNamespaces.OWN)) {
                    throw forbiddenOrGone;
                }
            }
        }
        return agents;
    }

    /** The address of one process's agent. No other process is connected to. */
    public static Optional<Address> agentIn(long pid) throws IOException {
        Set<String> descriptors = Processes.descriptors(Long.toString(pid));
        // The kernel hides them from other users, and from all but root if the program has file capabilities.
        String ownPrefix = Request.SOCKET_PREFIX + Processes.idInOwnNamespace(pid) + "-";
        BiPredicate<String, String> isItsSocket = (inode, name) ->
                descriptors.isEmpty() ? name.startsWith(ownPrefix) : descriptors.contains("socket:[" + inode + "]");
        Map<Long, Address> found = new HashMap<>();
        addAgents(NetworkNamespaces.of(pid), isItsSocket, found);
        return Optional.ofNullable(found.get(pid));
    }

    /** @param isWanted takes a socket's inode and name */
    private static void addAgents(String namespace, BiPredicate<String, String> isWanted, Map<Long, Address> agents)
            throws IOException {
        String sockets = Files.readString(Path.of("/proc", namespace, "net/unix"), ISO_8859_1);
        for (String name : SOCKET.matcher(sockets)
                .results()
                .filter(found -> isWanted.test(found.group(1), found.group(2)))
                .map(found -> found.group(2))
                .distinct()
                .toList()) {
            Address address = new Address(namespace, name);
            try (UnixConnection connection = address.connect().orElse(null)) {
                // A process that this one can't see has the id 0.
                if (connection != null && connection.peerPid() != 0) {
                    // The process that led to the namespace may end at any time, and the agent's own can't.
                    String lasting = namespace.equals(NetworkNamespaces.OWN) ? namespace : "" + connection.peerPid();
                    agents.put((long) connection.peerPid(), new Address(lasting, name));
                }
            }
        }
    }

    /**
     * Returns at least one row.
     *
     * @throws ConfigException if the agent has found a mistake in its rule file
     */
    public static List<Map<String, Object>> ask(long pid, Address address, Request request)
            throws IOException, ConfigException {
        List<Map<String, Object>> rows = exchange(pid, address, request.name());
        String key = STRANGER.equals(rows.get(0).get(ERROR_KIND)) ? ControlKey.of(pid) : null;
        if (key != null) {
            rows = exchange(pid, address, request.name() + " " + key);
        }
        Object error = rows.get(0).get(ERROR);
        if (error != null && MISTAKE.equals(rows.get(0).get(ERROR_KIND))) {
            throw new ConfigException(error.toString());
        }
        if (error != null) {
            throw new IOException(error.toString());
        }
        return rows;
    }

    private static List<Map<String, Object>> exchange(long pid, Address address, String text) throws IOException {
        try (UnixConnection connection = address.connect().orElse(null);
                PollSet poll = new PollSet(1)) {
            if (connection == null || connection.peerPid() != pid) {
                throw new IOException("it has ended");
            }
            connection.send(text.getBytes(UTF_8), UnixConnection.NO_FD);
            poll.set(0, connection.fd(), POLLIN);
            poll.await(PATIENCE_MILLIS);
            UnixConnection.Message answer = connection.receive(1);
            if (answer == null || answer.passedFd() == UnixConnection.NO_FD) {
                throw new IOException("its agent does not answer; the process may be stopped, or out of descriptors");
            }
            List<Map<String, Object>> rows = Rows.decode(MemoryFile.readAndClose(answer.passedFd(), MAX_ANSWER_BYTES));
            if (rows.isEmpty()) {
                throw new IOException("its answer is empty");
            }
            return rows;
        }
    }
}
