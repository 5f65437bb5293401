package io.rdmasock.core.link.verbs;

import io.rdmasock.bindings.libc.NativeException;
import io.rdmasock.bindings.libc.RandomBytes;
import io.rdmasock.core.common.OwnProcess;
import java.io.File;
import java.io.IOException;

/**
 * Chooses links' source ports. A TCP listener takes offers at its own port number, and can't while a link has that as its
 * source. The connection manager would draw from all of TCP's ephemeral range, where Linux gives every other port to listeners.
 */
final class SourcePorts {
    /** Leaves the choice to the connection manager. */
    static final int ANY = 0;

    private static final File RANGE = new File("/proc/sys/net/ipv4/ip_local_port_range");

    private SourcePorts() {}

    /** A port at an even distance from the range's start, which a bind to port 0 takes only when all others are in use. */
    static int next() throws NativeException {
        String[] range;
        try {
            range = OwnProcess.textOf(RANGE).strip().split("\\s+", 2);
        } catch (IOException hidden) {
            return ANY;
        }
        int first = Integer.parseInt(range[0]);
        int choices = (Integer.parseInt(range[1]) - first) / 2 + 1;
        return first + 2 * Math.floorMod(RandomBytes.nextLong(), choices);
    }
}
