package io.rdmasock.bindings.libc;

import static io.rdmasock.bindings.libc.LibcConstants.TCP_LISTEN;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.BufferedReader;
import java.io.File;
import java.io.FileReader;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.regex.Pattern;

/** Finds a TCP socket's owner in the kernel's text tables, which every kernel has but which are slow to read. */
final class ProcNetTcp {
    private static final Pattern BLANKS = Pattern.compile(" +");
    private static final int LOCAL = 1;
    private static final int REMOTE = 2;
    private static final int STATE = 3;
    private static final int UID = 7;
    private static final int INODE = 9;

    private ProcNetTcp() {}

    static int owner(InetSocketAddress local, InetSocketAddress remote, boolean listener) throws IOException {
        for (String name : List.of("tcp", "tcp6")) {
            // Not by java.nio.file, which the application may not have started.
            File table = new File("/proc/self/net", name);
            if (!table.exists()) {
                continue;
            }
            try (BufferedReader rows = new BufferedReader(new FileReader(table, ISO_8859_1))) {
                rows.readLine();
                for (String row = rows.readLine(); row != null; row = rows.readLine()) {
                    String[] cells = BLANKS.split(row.trim(), -1);
                    if (!cells[INODE].equals("0") && matches(cells, local, remote, listener)) {
                        return Integer.parseUnsignedInt(cells[UID]);
                    }
                }
            }
        }
        return TcpOwners.NOBODY;
    }

    private static boolean matches(String[] cells, InetSocketAddress local, InetSocketAddress remote, boolean listener)
            throws UnknownHostException {
        InetSocketAddress bound = endpoint(cells[LOCAL]);
        if (!listener) {
            return bound.equals(local) && endpoint(cells[REMOTE]).equals(remote);
        }
        return Integer.parseInt(cells[STATE], 16) == TCP_LISTEN
                && bound.getPort() == local.getPort()
                && (bound.getAddress().isAnyLocalAddress() || bound.equals(local));
    }

    /** The address is printed as 32-bit words in the machine's byte order. */
    private static InetSocketAddress endpoint(String cell) throws UnknownHostException {
        int colon = cell.indexOf(':');
        ByteBuffer address = ByteBuffer.allocate(colon / 2).order(ByteOrder.nativeOrder());
        for (int at = 0; at < colon; at += 8) {
            address.putInt(Integer.parseUnsignedInt(cell, at, at + 8, 16));
        }
        byte[] bytes = new byte[address.capacity()];
        address.get(0, bytes);
        return new InetSocketAddress(InetAddress.getByAddress(bytes), Integer.parseInt(cell.substring(colon + 1), 16));
    }
}
