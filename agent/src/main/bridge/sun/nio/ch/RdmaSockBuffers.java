package sun.nio.ch;

import java.io.FileDescriptor;
import java.io.IOException;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.MappedByteBuffer;
import jdk.internal.misc.Unsafe;
import org.jspecify.annotations.Nullable;

/** Tells the agent about the memory behind an application's buffer: its arena, and its file. Safe for any thread. */
public final class RdmaSockBuffers {
    private static final Unsafe UNSAFE = Unsafe.getUnsafe();
    private static final long NO_FIELD = -1;
    private static final long SEGMENT = UNSAFE.objectFieldOffset(Buffer.class, "segment");
    private static final long MAPPED_FILE = UNSAFE.objectFieldOffset(MappedByteBuffer.class, "fd");
    private static final long CLEANER = cleanerOffset();

    /** Before this release arenas were an experiment, and the JDK's calls for them had other forms. */
    private static final int FIRST_JDK_THAT_HOLDS_ARENAS = 21;

    private static final boolean HOLDS_ARENAS = Runtime.version().feature() >= FIRST_JDK_THAT_HOLDS_ARENAS;
    private static final ByteBuffer EMPTY = ByteBuffer.allocate(0);

    // The four fields below are set on first use. A class initializer that met a full heap would fail for good.
    private static volatile @Nullable MethodHandle acquire;
    private static volatile @Nullable MethodHandle release;
    private static volatile @Nullable FileDescriptor probeSink;
    private static int probeSource;

    private RdmaSockBuffers() {}

    private static long cleanerOffset() {
        try {
            return UNSAFE.objectFieldOffset(Class.forName("java.nio.DirectByteBuffer", false, null), "cleaner");
        } catch (ClassNotFoundException | InternalError unknownJdk) {
            return NO_FIELD;
        }
    }

    public static boolean hasArena(ByteBuffer buffer) {
        return UNSAFE.getReference(buffer, SEGMENT) != null;
    }

    public static boolean isFileBacked(ByteBuffer buffer) {
        return buffer instanceof MappedByteBuffer && UNSAFE.getReference(buffer, MAPPED_FILE) != null;
    }

    /**
     * Returns the buffer from {@code allocateDirect} that owns this one's memory, or null if there is none. Other direct
     * memory can be freed while its buffer objects live on.
     */
    public static @Nullable ByteBuffer ownerOf(ByteBuffer buffer) {
        if (!(buffer instanceof DirectBuffer direct) || hasArena(buffer) || isFileBacked(buffer)) {
            return null;
        }
        ByteBuffer owner = direct.attachment() instanceof ByteBuffer root ? root : buffer;
        // The cleaner's type differs between JDKs, so its field is read in place of its method.
        return CLEANER == NO_FIELD || UNSAFE.getReference(owner, CLEANER) == null ? null : owner;
    }

    /** Where a direct buffer's memory starts within that of its owner. */
    public static int offsetIn(ByteBuffer owner, ByteBuffer buffer) {
        return (int) (IOUtil.bufferAddress(buffer) - IOUtil.bufferAddress(owner));
    }

    /**
     * Keeps the buffer's arena open until {@link #releaseArena}. Throws what the JDK's own I/O throws if the arena is
     * closed, belongs to another thread, or is confined and the call is {@code asynchronous}.
     */
    public static void holdArena(ByteBuffer buffer, boolean asynchronous) {
        if (!HOLDS_ARENAS) {
            // A copy of no bytes still checks the arena.
            EMPTY.put(0, buffer, 0, 0);
            return;
        }
        try {
            MethodHandle known = acquire;
            (known == null ? linkArenaCalls() : known).invokeExact(buffer, asynchronous);
        } catch (RuntimeException | Error e) {
            throw e;
        } catch (Throwable e) {
            throw new InternalError(e);
        }
    }

    public static void releaseArena(ByteBuffer buffer) {
        MethodHandle known = release;
        try {
            if (known != null) {
                known.invokeExact(buffer);
            }
        } catch (RuntimeException | Error e) {
            throw e;
        } catch (Throwable e) {
            throw new InternalError(e);
        }
    }

    /** Uses method handles, because the bridge is compiled against JDK 17, which lacks these methods. */
    private static MethodHandle linkArenaCalls() throws ReflectiveOperationException {
        MethodHandles.Lookup lookup = MethodHandles.lookup();
        MethodType onBuffer = MethodType.methodType(void.class, ByteBuffer.class);
        release = lookup.findStatic(IOUtil.class, "releaseScope", onBuffer);
        // A call site allocates when it first runs, and a later release must not fail.
        releaseArena(EMPTY);
        MethodHandle found =
                lookup.findStatic(IOUtil.class, "acquireScope", onBuffer.appendParameterTypes(boolean.class));
        acquire = found;
        return found;
    }

    /**
     * Throws the JDK's exception for EFAULT if the byte at {@code index} of a direct buffer can't be read. The kernel
     * makes the test, by copying the byte into a pipe, because a fault in Java code is reported too late.
     */
    public static void probe(ByteBuffer direct, int index) throws IOException {
        FileDescriptor sink = probeSink;
        sink = sink == null ? openProbePipe() : sink;
        if (sink != null) {
            RdmaSockJdk.dispatcher().write(sink, IOUtil.bufferAddress(direct) + index, 1);
            IOUtil.drain(probeSource);
        }
    }

    /** Returns null if the process has no descriptors left. The check of each copy still finds a fault then. */
    private static synchronized @Nullable FileDescriptor openProbePipe() {
        if (probeSink == null) {
            try {
                FileDescriptor sink = new FileDescriptor();
                long ends = IOUtil.makePipe(false);
                probeSource = (int) (ends >>> Integer.SIZE);
                IOUtil.setfdVal(sink, (int) ends);
                probeSink = sink;
            } catch (IOException | OutOfMemoryError e) {
                return null;
            }
        }
        return probeSink;
    }
}
