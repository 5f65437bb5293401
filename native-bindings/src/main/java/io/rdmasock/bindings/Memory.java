package io.rdmasock.bindings;

import static io.rdmasock.bindings.LibcConstants.MADV_DONTFORK;
import static io.rdmasock.bindings.LibcConstants.MAP_ANONYMOUS;
import static io.rdmasock.bindings.LibcConstants.MAP_FIXED;
import static io.rdmasock.bindings.LibcConstants.MAP_PRIVATE;
import static io.rdmasock.bindings.LibcConstants.MAP_SHARED;
import static io.rdmasock.bindings.LibcConstants.PROT_READ;
import static io.rdmasock.bindings.LibcConstants.PROT_WRITE;

import com.kenai.jffi.MemoryIO;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import jnr.ffi.Pointer;
import org.jspecify.annotations.Nullable;

/**
 * The one place where addresses become memory. Everything else reads and writes through the bounds-checked buffers
 * that this class hands out, and must stop using one before it frees what lies behind it.
 */
public final class Memory {
    private static final MemoryIO IO = MemoryIO.getInstance();

    private Memory() {}

    /** Memory that a C library owns, in the machine's byte order. */
    public static ByteBuffer view(long address, int length) {
        return IO.newDirectByteBuffer(address, length).order(ByteOrder.nativeOrder());
    }

    public static long addressOf(ByteBuffer direct) {
        return IO.getDirectBufferAddress(direct);
    }

    /** Uninitialised memory that counts against neither the application's heap nor its direct-buffer limit. */
    public static ByteBuffer allocate(int length) {
        long address = LibC.C.malloc(length);
        if (address == 0) {
            throw new OutOfMemoryError("rdma-sock could not allocate " + length + " bytes of native memory");
        }
        return view(address, length);
    }

    public static void free(ByteBuffer allocated) {
        LibC.C.free(addressOf(allocated));
    }

    /** Zeroed whole pages that a forked child does not inherit. */
    public static ByteBuffer mapPages(int length) throws NativeException {
        return map(0, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    }

    public static void unmap(ByteBuffer mapped) {
        LibC.C.munmap(addressOf(mapped), mapped.capacity());
    }

    /** Maps a file, in place of {@code vacant} if given. */
    public static ByteBuffer mapShared(int fd, int length, @Nullable ByteBuffer vacant) throws NativeException {
        return map(vacant == null ? 0 : addressOf(vacant), length, PROT_READ | PROT_WRITE, MAP_SHARED, fd);
    }

    /** Gives up a mapping's memory but keeps its addresses, which read as zeros from now on. */
    public static ByteBuffer vacate(ByteBuffer mapped) throws NativeException {
        return map(addressOf(mapped), mapped.capacity(), PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    }

    private static ByteBuffer map(long at, int length, int protection, int flags, int fd) throws NativeException {
        Pointer place = at == 0 ? null : Pointer.wrap(jnr.ffi.Runtime.getSystemRuntime(), at);
        long address = LibC.C.mmap(place, length, protection, at == 0 ? flags : flags | MAP_FIXED, fd, 0);
        if (address == -1) {
            throw new NativeException("mmap", Errno.last());
        }
        LibC.C.madvise(address, length, MADV_DONTFORK);
        return view(address, length);
    }
}
