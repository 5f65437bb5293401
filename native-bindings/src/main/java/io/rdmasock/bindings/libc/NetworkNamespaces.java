package io.rdmasock.bindings.libc;

import static io.rdmasock.bindings.libc.LibcConstants.CLONE_NEWNET;
import static io.rdmasock.bindings.libc.LibcConstants.O_CLOEXEC;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;

/** Lets a command reach the Unix sockets of other network namespaces. Only root may enter those. */
public final class NetworkNamespaces {
    /** Stands for the namespace of the calling process. */
    public static final String OWN = "self";

    private NetworkNamespaces() {}

    /** {@link #OWN}, and the id of one process in each other namespace that is visible. */
    public static List<String> visible() {
        List<String> found = new ArrayList<>(List.of(OWN));
        Set<String> seen = new HashSet<>(List.of("", Processes.targetOf(fileOf(OWN))));
        for (String pid : Processes.list("/proc")) {
            if (Character.isDigit(pid.charAt(0)) && seen.add(Processes.targetOf(fileOf(pid)))) {
                found.add(pid);
            }
        }
        return found;
    }

    /** The process's id if it is seen to be in another namespace, or else {@link #OWN}. */
    public static String of(long pid) {
        String namespace = Processes.targetOf(fileOf(Long.toString(pid)));
        return namespace.isEmpty() || namespace.equals(Processes.targetOf(fileOf(OWN))) ? OWN : Long.toString(pid);
    }

    private static String fileOf(String pid) {
        return "/proc/" + pid + "/ns/net";
    }

    /** A socket that the work opens stays in that process's namespace. */
    public static <T> T callIn(String pid, Callable<T> work) throws IOException {
        FutureTask<T> task = new FutureTask<>(() -> {
            if (!pid.equals(OWN)) {
                enter(pid);
            }
            return work.call();
        });
        // A thread of its own never has to find its way back.
        new Thread(task).start();
        try {
            return task.get();
        } catch (InterruptedException e) {
            throw new InterruptedIOException();
        } catch (ExecutionException e) {
            if (e.getCause() instanceof Error error) {
                throw error;
            }
            throw e.getCause() instanceof IOException cause ? cause : new IOException(e.getCause());
        }
    }

    private static void enter(String pid) throws IOException {
        try (NativeBuffer path = NativeBuffer.of((fileOf(pid) + "\0").getBytes(UTF_8))) {
            int fd = Errno.check("open", LibC.C.open(path.address(), O_CLOEXEC));
            try {
                Errno.check("setns", LibC.C.setns(fd, CLONE_NEWNET));
            } catch (NativeException e) {
                throw new IOException(
                        "process " + pid + " is in another network namespace, which only root may enter ("
                                + e.getMessage() + ")",
                        e);
            } finally {
                LibC.C.close(fd);
            }
        }
    }
}
