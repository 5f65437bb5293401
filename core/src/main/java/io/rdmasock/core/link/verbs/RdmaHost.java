package io.rdmasock.core.link.verbs;

import static io.rdmasock.bindings.libc.LibcConstants.RLIMIT_MEMLOCK;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.rdmasock.bindings.libc.Rlimits;
import io.rdmasock.core.common.IpcLock;
import io.rdmasock.core.common.OwnProcess;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.wire.LinkRefusedException;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What this host has for RDMA, as far as its files tell: no native code is loaded to find out. */
public final class RdmaHost {
    private static final String DEVICES = "/sys/class/infiniband";
    private static final String CONNECTION_MANAGER = "/dev/infiniband/rdma_cm";
    private static final String[] LIBRARIES = {"libibverbs.so.1", "librdmacm.so.1"};

    private RdmaHost() {}

    /** The names of the devices; never none. */
    public static List<String> devices() throws LinkRefusedException {
        String[] names = new File(DEVICES).list();
        if (names == null || names.length == 0) {
            throw new LinkRefusedException(Reason.NO_RDMA, "no device in /sys/class/infiniband");
        }
        if (!new File(CONNECTION_MANAGER).canWrite()) {
            throw new LinkRefusedException(
                    Reason.NO_RDMA, CONNECTION_MANAGER + " is missing or not writable; load rdma_ucm, or pass it in");
        }
        Arrays.sort(names);
        return List.of(names);
    }

    /** Whether any device is an RNIC, which is sysfs's word for an iWARP card. */
    static boolean hasIwarpDevice() {
        File[] devices = new File(DEVICES).listFiles();
        for (File device : devices == null ? new File[0] : devices) {
            try (InputStream in = new FileInputStream(new File(device, "node_type"))) {
                if (new String(in.readAllBytes(), ISO_8859_1).contains("RNIC")) {
                    return true;
                }
            } catch (IOException unknown) {
                // Listening at each address is right for any device.
                return true;
            }
        }
        return false;
    }

    /** How much memory the kernel lets this process lock. Unlike the other methods, this needs native code. */
    public static long lockableBytes() {
        long limit = Rlimits.soft(RLIMIT_MEMLOCK);
        return limit == Rlimits.UNLIMITED || IpcLock.ofThisProcess() == IpcLock.HELD ? Rlimits.UNLIMITED : limit;
    }

    /** Returns a library that the dynamic linker does not know, if there is one. */
    public static @Nullable String missingLibrary() {
        String cache;
        try (InputStream in = new FileInputStream("/etc/ld.so.cache")) {
            cache = new String(in.readAllBytes(), ISO_8859_1);
        } catch (IOException noCache) {
            return null;
        }
        for (String library : LIBRARIES) {
            if (!cache.contains(library) && !isOnLibraryPath(library)) {
                return library;
            }
        }
        return null;
    }

    private static boolean isOnLibraryPath(String library) {
        for (String folder :
                OwnProcess.environment().getOrDefault("LD_LIBRARY_PATH", "").split(":", -1)) {
            if (!folder.isEmpty() && new File(folder, library).exists()) {
                return true;
            }
        }
        return false;
    }
}
