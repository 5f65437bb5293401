package io.rdmasock.core.control;

import static io.rdmasock.bindings.libc.LibcConstants.MFD_CLOEXEC;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.rdmasock.bindings.libc.MemoryFile;
import io.rdmasock.bindings.libc.NativeException;
import io.rdmasock.bindings.libc.Processes;
import io.rdmasock.bindings.libc.RandomBytes;
import java.util.Arrays;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/**
 * Lets the host's root command an agent in a user namespace, where it looks like any other stranger. The key is the name
 * of one of the process's descriptors, and the kernel shows those only to its own user and to root. Owned by the reactor.
 */
final class ControlKey {
    private static final String PREFIX = "rdma-sock-key-";
    private static final int BYTES = 16;

    /** Null until a stranger has asked. */
    private @Nullable String key;

    /** For a client. Returns null unless the kernel shows the process's key to this one. */
    static @Nullable String of(long pid) {
        for (String target : Processes.descriptors(Long.toString(pid))) {
            if (target.startsWith("/memfd:" + PREFIX)) {
                return target.substring(target.indexOf(PREFIX)).split(" ", 2)[0];
            }
        }
        return null;
    }

    /** The descriptor stays open for the life of the process. */
    void publish() throws NativeException {
        if (key == null) {
            String name = PREFIX + HexFormat.of().formatHex(RandomBytes.next(BYTES));
            MemoryFile.create(name, MFD_CLOEXEC);
            key = name;
        }
    }

    /** Takes as long wherever the two differ. MessageDigest would start the JDK's security providers. */
    boolean matches(String shown) {
        if (key == null || shown.length() != key.length()) {
            return false;
        }
        byte[] expected = key.getBytes(UTF_8);
        byte[] actual = Arrays.copyOf(shown.getBytes(UTF_8), expected.length);
        int difference = 0;
        for (int i = 0; i < expected.length; i++) {
            difference |= expected[i] ^ actual[i];
        }
        return difference == 0;
    }
}
