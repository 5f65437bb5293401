package io.rdmasock.agent.netty;

import static io.rdmasock.bindings.libc.LibcConstants.EFAULT;
import static sun.nio.ch.RdmaSockNetty.PROCEED;

import io.rdmasock.agent.socket.DivertedSocket;
import io.rdmasock.bindings.libc.LibcStructs.IoVec;
import java.io.IOException;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.Arrays;
import sun.nio.ch.RdmaSockRaw;

/**
 * Makes Netty's reads and writes on selected sockets, as the calls that a non-blocking channel of the JDK's would make.
 * Each thread has an instance of its own.
 */
final class Transfers {
    private static final ThreadLocal<Transfers> OF_THREAD = ThreadLocal.withInitial(Transfers::new);

    /** A reader that keeps up must not hold the event loop in one call for the whole file. */
    private static final long MAX_FILE_BYTES = 4 << 20;

    private final RdmaSockRaw.View single = new RdmaSockRaw.View();

    // For gathering writes: the views, and their buffers.
    private RdmaSockRaw.View[] views = {new RdmaSockRaw.View()};
    private ByteBuffer[] pieces = new ByteBuffer[1];

    private boolean sendsFileInKernel;

    static Transfers ofThread() {
        return OF_THREAD.get();
    }

    long read(DivertedSocket socket, long address, int position, int limit) throws IOException {
        try {
            return Results.ofStatus(socket.read(single.of(address + position, limit - position), false));
        } catch (IOException e) {
            return Results.ofFailure(e);
        }
    }

    long read(DivertedSocket socket, ByteBuffer buffer, int position, int limit) throws IOException {
        try {
            return buffer.isDirect() ? read(socket, RdmaSockRaw.addressOf(buffer), position, limit) : -EFAULT;
        } finally {
            Reference.reachabilityFence(buffer);
        }
    }

    long write(DivertedSocket socket, long address, int position, int limit) throws IOException {
        try {
            return Results.ofStatus(socket.write(single.of(address + position, limit - position), null, false));
        } catch (IOException e) {
            return Results.ofFailure(e);
        }
    }

    long write(DivertedSocket socket, ByteBuffer buffer, int position, int limit) throws IOException {
        try {
            return buffer.isDirect() ? write(socket, RdmaSockRaw.addressOf(buffer), position, limit) : -EFAULT;
        } finally {
            Reference.reachabilityFence(buffer);
        }
    }

    long writev(DivertedSocket socket, long iovecs, int count) throws IOException {
        int used = makeRoom(count);
        ByteBuffer entries = single.of(iovecs, used * IoVec.SIZE);
        for (int i = 0; i < used; i++) {
            int entry = i * IoVec.SIZE;
            // Each entry stands for one of Netty's buffers, whose lengths are ints.
            int length = Math.toIntExact(entries.getLong(entry + IoVec.IOV_LEN));
            pieces[i] = views[i].of(entries.getLong(entry + IoVec.IOV_BASE), length);
        }
        return writePieces(socket, used);
    }

    long writev(DivertedSocket socket, ByteBuffer[] buffers, int offset, int count, long maxBytes) throws IOException {
        int room = makeRoom(count);
        int used = 0;
        for (long left = maxBytes; used < room && left > 0; used++) {
            ByteBuffer buffer = buffers[offset + used];
            if (!buffer.isDirect()) {
                return -EFAULT;
            }
            int length = (int) Math.min(buffer.remaining(), left);
            pieces[used] = views[used].of(RdmaSockRaw.addressOf(buffer) + buffer.position(), length);
            left -= length;
        }
        try {
            return writePieces(socket, used);
        } finally {
            Reference.reachabilityFence(buffers);
        }
    }

    /** Returns how many of the pieces can be written in this call. */
    private int makeRoom(int count) {
        if (count > views.length) {
            try {
                RdmaSockRaw.View[] more = Arrays.copyOf(views, 2 * count);
                for (int i = views.length; i < more.length; i++) {
                    more[i] = new RdmaSockRaw.View();
                }
                pieces = new ByteBuffer[more.length];
                views = more;
            } catch (OutOfMemoryError e) {
                // The write is short, and Netty writes the rest next.
                return views.length;
            }
        }
        return count;
    }

    private long writePieces(DivertedSocket socket, int count) throws IOException {
        try {
            return Results.ofStatus(socket.write(pieces, 0, count, null, false));
        } catch (IOException e) {
            return Results.ofFailure(e);
        }
    }

    /** Leaves the call to Netty's own sendfile until the socket is taken over. */
    long sendFile(DivertedSocket socket, Object region, long start, long offset, long length) throws IOException {
        RdmaSockRaw.RegionFields fields = NettyLibrary.regionFields(region);
        FileChannel file = fields.file(region);
        sendsFileInKernel = file != null && socket.connection.operations.beginSendFile(length);
        // Without a file, Netty's call fails before it sends a byte.
        if (file == null || sendsFileInKernel) {
            return PROCEED;
        }
        try {
            long result = socket.transferAtOnce(
                    file,
                    RdmaSockRaw.descriptorOf(file),
                    RdmaSockRaw.alignmentOf(file),
                    start + offset,
                    Math.min(length, MAX_FILE_BYTES));
            if (result > 0) {
                fields.setTransferred(region, offset + result);
            }
            return Results.ofStatus(result);
        } catch (IOException e) {
            return Results.ofFailure(e);
        }
    }

    void afterSendFile(DivertedSocket socket, long result) throws IOException {
        if (sendsFileInKernel) {
            socket.connection.operations.endSendFile(Math.max(result, 0));
        }
    }
}
