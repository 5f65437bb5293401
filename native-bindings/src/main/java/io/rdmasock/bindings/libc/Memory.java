package io.rdmasock.bindings.libc;

import static io.rdmasock.bindings.libc.LibcConstants.MADV_DONTDUMP;
import static io.rdmasock.bindings.libc.LibcConstants.MADV_DONTFORK;
import static io.rdmasock.bindings.libc.LibcConstants.MADV_DONTNEED;
import static io.rdmasock.bindings.libc.LibcConstants.MADV_HUGEPAGE;
import static io.rdmasock.bindings.libc.LibcConstants.MADV_NOHUGEPAGE;
import static io.rdmasock.bindings.libc.LibcConstants.MADV_REMOVE;
import static io.rdmasock.bindings.libc.LibcConstants.MAP_ANONYMOUS;
import static io.rdmasock.bindings.libc.LibcConstants.MAP_FIXED;
import static io.rdmasock.bindings.libc.LibcConstants.MAP_NORESERVE;
import static io.rdmasock.bindings.libc.LibcConstants.MAP_PRIVATE;
import static io.rdmasock.bindings.libc.LibcConstants.MAP_SHARED;
import static io.rdmasock.bindings.libc.LibcConstants.PROT_READ;
import static io.rdmasock.bindings.libc.LibcConstants.PROT_WRITE;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.kenai.jffi.MemoryIO;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The one place where addresses become memory. Everything else reads and writes through the bounds-checked buffers
 * that this class hands out, and must stop using a buffer before it frees the memory behind it.
 *
 * <p>A method that returns a new buffer allocates that object on the heap, and keeps no native memory if it throws. The
 * other methods allocate nothing. A forked child inherits none of the mappings.
 */
public final class Memory {

    /** With pages of 4 KiB. */
    private static final int HUGE_PAGE_BYTES = 2 << 20;

    private static final long MAP_FAILED = -1;
    // This comes first, since it loads jffi.
    private static final int PAGE_BYTES = LibC.C.getpagesize();

    private static final MemoryIO IO = MemoryIO.getInstance();

    private Memory() {}

    public static int roundUpToPages(int bytes) {
        return (bytes + PAGE_BYTES - 1) & -PAGE_BYTES;
    }

    /** The size of the whole pages that a range touches. */
    public static int pagesSpanned(long address, int length) {
        return roundUpToPages((int) (address & (PAGE_BYTES - 1)) + length);
    }

    /** Memory that a C library or the application owns, in the machine's byte order. */
    public static ByteBuffer view(long address, int length) {
        return IO.newDirectByteBuffer(address, length).order(ByteOrder.nativeOrder());
    }

    /** Copies memory that a C library owns to the start of {@code target}. */
    public static void copyFrom(long address, int length, ByteBuffer target) {
        LibC.C.memcpy(addressOfRange(target, 0, length), address, length);
    }

    /** A C string that a library owns. */
    static String text(long address) {
        return new String(IO.getZeroTerminatedByteArray(address), UTF_8);
    }

    public static long addressOf(ByteBuffer direct) {
        return IO.getDirectBufferAddress(direct);
    }

    static long addressOfRange(ByteBuffer direct, int index, int length) {
        if (!direct.isDirect()) {
            throw new IllegalArgumentException("a heap buffer has no address");
        }
        return addressOf(direct) + Objects.checkFromIndexSize(index, length, direct.capacity());
    }

    /** Zeroed memory that counts against neither the application's heap nor its direct-buffer limit. */
    public static ByteBuffer allocate(int length) {
        long address = LibC.C.calloc(1, length);
        if (address == 0) {
            throw new OutOfMemoryError("rdma-sock could not allocate " + length + " bytes of native memory");
        }
        try {
            return view(address, length);
        } catch (Throwable error) {
            LibC.C.free(address);
            throw error;
        }
    }

    public static void free(ByteBuffer allocated) {
        LibC.C.free(addressOf(allocated));
    }

    /** Zeroed whole pages. As many as fit are huge ones, if the kernel has them to give. */
    public static ByteBuffer mapPages(int length) throws NativeException {
        int flags = MAP_PRIVATE | MAP_ANONYMOUS;
        if (length < HUGE_PAGE_BYTES) {
            return mapAnywhere(length, flags, -1);
        }
        // A huge page has to be aligned, so more is mapped and the ends are cut off.
        int bytes = roundUpToPages(length);
        long mapped = check(map(0, bytes + HUGE_PAGE_BYTES, PROT_READ | PROT_WRITE, flags, -1));
        long address = (mapped + HUGE_PAGE_BYTES) & -HUGE_PAGE_BYTES;
        LibC.C.munmap(mapped, address - mapped);
        LibC.C.munmap(address + bytes, mapped + HUGE_PAGE_BYTES - address);
        LibC.C.madvise(address, bytes, MADV_HUGEPAGE);
        return viewOrUnmap(address, length);
    }

    /** Zeroed whole pages that take memory one by one, when they are first written. No swap space is set aside. */
    public static ByteBuffer reservePages(int length) throws NativeException {
        ByteBuffer pages = mapAnywhere(length, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
        // With a huge page, the first write would take 2 MiB.
        LibC.C.madvise(addressOfRange(pages, 0, length), length, MADV_NOHUGEPAGE);
        return pages;
    }

    /**
     * Zeroes a range of a buffer from {@link #reservePages}, and gives the whole pages in it back to the kernel. Bytes
     * outside the range are left alone, whatever the machine's page size is.
     */
    public static void discardPages(ByteBuffer mapped, int index, int length) {
        long start = addressOfRange(mapped, index, length);
        long end = start + length;
        long firstPage = (start + PAGE_BYTES - 1) & -PAGE_BYTES;
        long pagesEnd = end & -PAGE_BYTES;
        // The kernel refuses to discard pages that the application has locked with mlockall.
        if (firstPage >= pagesEnd || LibC.C.madvise(firstPage, pagesEnd - firstPage, MADV_DONTNEED) != 0) {
            LibC.C.memset(start, 0, length);
        } else {
            LibC.C.memset(start, 0, firstPage - start);
            LibC.C.memset(pagesEnd, 0, end - pagesEnd);
        }
    }

    /** Gives the whole pages in a part of a shared mapping back to the kernel, for every process that maps them. */
    public static void removeSharedPages(ByteBuffer mapped, int index, int length) {
        long start = addressOfRange(mapped, index, length);
        long firstPage = (start + PAGE_BYTES - 1) & -PAGE_BYTES;
        long pagesEnd = (start + length) & -PAGE_BYTES;
        LibC.C.madvise(firstPage, Math.max(0, pagesEnd - firstPage), MADV_REMOVE);
    }

    public static void unmap(ByteBuffer mapped) {
        LibC.C.munmap(addressOf(mapped), mapped.capacity());
    }

    /** Maps a file. If {@code vacant} is given, the file takes its addresses, and that buffer is returned. */
    public static ByteBuffer mapShared(int fd, int length, @Nullable ByteBuffer vacant) throws NativeException {
        if (vacant == null) {
            return mapAnywhere(length, MAP_SHARED, fd);
        }
        check(map(addressOfRange(vacant, 0, length), length, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd));
        return vacant;
    }

    /** Gives up a mapping's memory but keeps its addresses, which read as zeros from now on. Returns 0 or an errno. */
    public static int vacate(ByteBuffer mapped) {
        int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED;
        return map(addressOf(mapped), mapped.capacity(), PROT_READ, flags, -1) == MAP_FAILED ? Errno.last() : 0;
    }

    private static ByteBuffer mapAnywhere(int length, int flags, int fd) throws NativeException {
        return viewOrUnmap(check(map(0, length, PROT_READ | PROT_WRITE, flags, fd)), length);
    }

    private static ByteBuffer viewOrUnmap(long address, int length) {
        try {
            return view(address, length);
        } catch (Throwable error) {
            LibC.C.munmap(address, length);
            throw error;
        }
    }

    private static long map(long at, int length, int protection, int flags, int fd) {
        long address = LibC.C.mmap(at, length, protection, flags, fd, 0);
        if (address != MAP_FAILED) {
            LibC.C.madvise(address, length, MADV_DONTFORK);
        }
        if (address != MAP_FAILED && fd >= 0) {
            // A core dump would fill every hole of a sparse file.
            LibC.C.madvise(address, length, MADV_DONTDUMP);
        }
        return address;
    }

    private static long check(long address) throws NativeException {
        if (address == MAP_FAILED) {
            throw new NativeException("mmap", Errno.last());
        }
        return address;
    }
}
