package io.rdmasock.core.link.shm;

import static io.rdmasock.bindings.libc.LibcConstants.EADDRINUSE;
import static io.rdmasock.bindings.libc.LibcConstants.ECONNREFUSED;

import io.rdmasock.bindings.libc.NativeException;
import io.rdmasock.bindings.libc.UnixConnection;
import io.rdmasock.bindings.libc.UnixListener;
import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.wire.LinkRefusedException;
import java.io.File;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.security.AccessController;
import java.security.PrivilegedAction;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The folder of the setting {@code shm-dir}, in which servers put socket files for the agents of other containers. Safe
 * for any thread.
 */
public final class ShmFolder {
    private static final int MAX_STALE_FILES = 1024;

    private final File folder;

    /** When each file that nobody listens on was made. A server that restarts makes a newer one. */
    private final Map<File, Long> stale = new ConcurrentHashMap<>();

    private final Set<File> own = ConcurrentHashMap.newKeySet();

    public ShmFolder(String path) {
        folder = new File(path).getAbsoluteFile();
    }

    /** The name is part of the protocol, so no release may change it. */
    private File fileOf(InetSocketAddress server) {
        return new File(folder, ShmTransport.hostOf(server.getAddress()) + "_" + server.getPort());
    }

    /** If false, the server may be on another host. */
    @SuppressWarnings("removal")
    public boolean mayHave(InetSocketAddress server) {
        File file = fileOf(server);
        // A required connect asks on the application's thread, which a security manager may not let into the folder.
        long madeAt = AccessController.doPrivileged((PrivilegedAction<Long>) file::lastModified);
        return madeAt != 0 && stale.getOrDefault(file, 0L) != madeAt;
    }

    /** Says why {@link #mayHave} is false. */
    public FallbackCause whyWithout(InetSocketAddress server) {
        File file = fileOf(server);
        String detail = !folder.isDirectory()
                ? "there is no folder " + folder
                : file.exists()
                        ? file + " is left from a server that has ended"
                        : "there is no " + file + " that this user can reach";
        return new FallbackCause(Reason.NOT_IN_SHM_DIR, detail);
    }

    UnixConnection connect(InetSocketAddress server) throws LinkRefusedException {
        File file = fileOf(server);
        long madeAt = file.lastModified();
        try {
            return UnixConnection.connectOrThrow(file.getPath());
        } catch (IOException e) {
            if (!isRefused(e)) {
                throw new LinkRefusedException(Reason.NOT_IN_SHM_DIR, file + ": " + e.getMessage());
            }
        }
        if (stale.size() >= MAX_STALE_FILES) {
            stale.clear();
        }
        stale.put(file, madeAt);
        throw new LinkRefusedException(whyWithout(server));
    }

    private static boolean isRefused(IOException failure) {
        return failure instanceof NativeException call && call.errno() == ECONNREFUSED;
    }

    /** Replaces a file that an earlier server has left behind. Returns null if another server listens on it. */
    @Nullable
    UnixListener listen(InetSocketAddress server) throws IOException {
        File file = fileOf(server);
        try {
            UnixListener listener = bind(file);
            if (listener == null) {
                return null;
            }
            own.add(file);
            // A connect needs the right to write. This also makes the file newer than any that a client found stale
            // between the bind and the listen.
            file.setWritable(true, false);
            file.setLastModified(System.currentTimeMillis() + 1);
            return listener;
        } catch (IOException e) {
            throw new IOException(file + ": " + e.getMessage(), e);
        }
    }

    private static @Nullable UnixListener bind(File file) throws IOException {
        try {
            return new UnixListener(file.getPath());
        } catch (NativeException e) {
            if (e.errno() == EADDRINUSE && !isStale(file)) {
                return null;
            }
            if (e.errno() != EADDRINUSE || !file.delete()) {
                throw e;
            }
            return new UnixListener(file.getPath());
        }
    }

    private static boolean isStale(File file) {
        try {
            UnixConnection.connectOrThrow(file.getPath()).close();
            return false;
        } catch (IOException e) {
            return isRefused(e);
        }
    }

    /** To be called before the listener is closed, since another server may replace the file after that. */
    void remove(InetSocketAddress server) {
        File file = fileOf(server);
        if (own.remove(file)) {
            file.delete();
        }
    }

    /** The process is about to end. */
    public void removeAll() {
        for (File file : List.copyOf(own)) {
            if (own.remove(file)) {
                file.delete();
            }
        }
    }
}
