package io.rdmasock.agent.socket;

import static java.util.Objects.requireNonNull;

import io.rdmasock.core.common.CheckedCopy;
import io.rdmasock.core.connection.DirectWriteSource;
import io.rdmasock.core.connection.SocketOperations;
import java.io.FileDescriptor;
import java.io.IOException;
import java.nio.BufferOverflowException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;
import sun.nio.ch.RdmaSockBuffers;
import sun.nio.ch.RdmaSockJdk;

/**
 * One or several byte buffers.
 *
 * <p>The buffers' positions stay as they are until {@link #updatePositions}, and a cursor here tracks the call's
 * progress. So a buffer that is named twice counts twice from its first position, as it does for the JDK.
 */
final class BufferBytes extends ApplicationBytes implements DirectWriteSource {
    /** Linux's IOV_MAX. The JDK ignores what follows this many buffers that are not empty. */
    private static final int MAX_BUFFERS = 1024;

    private static final ByteBuffer[] NONE = new ByteBuffer[0];
    private static final int[] NO_POSITIONS = new int[0];
    private static final ByteBuffer EMPTY = ByteBuffer.allocate(0);

    static {
        // Loading a class allocates, so the classes that calls need are loaded now.
        MappedMemory.intactBytes(EMPTY);
        CheckedCopy.copy(EMPTY, 0, EMPTY, 0, 0);
    }

    private final boolean forReads;
    private final HeldArenas arenas = new HeldArenas();

    /** The call's buffers are those from {@link #first} to {@link #end}. A call with one buffer has no array. */
    private ByteBuffer[] buffers = NONE;

    private int first;
    private int end;

    /** The cursor: the buffer before index {@link #next}, and how many of its bytes the call has moved. */
    private ByteBuffer current = EMPTY;

    private int next;
    private int movedInCurrent;

    private long remaining;
    private boolean moved;
    private boolean fileBacked;
    private boolean mayWait;

    /** Set during a write that may go without a copy. */
    private @Nullable ByteBuffer owner;

    /** The room of a read that lies behind {@link #end}, from the second mention of a heap buffer onwards. */
    private long overflowRoom;

    private boolean overflowed;

    /** Where a gathering write to the kernel notes the positions that the JDK is about to change. */
    private int[] savedPositions = NO_POSITIONS;

    BufferBytes(FileDescriptor descriptor, SocketOperations operations, boolean forReads) {
        super(descriptor, operations);
        this.forReads = forReads;
    }

    /** Whether the buffer's memory can go away, so that it must not be copied before this class has checked it. */
    static boolean needsChecks(ByteBuffer buffer) {
        return RdmaSockBuffers.hasArena(buffer) || RdmaSockBuffers.isFileBacked(buffer);
    }

    /** Throws what the JDK throws for a buffer that it can't use. {@link #release} must follow in any case. */
    BufferBytes of(ByteBuffer buffer, boolean asynchronous) {
        start(0);
        checkWritable(buffer);
        current = buffer;
        remaining = buffer.remaining();
        if (remaining > 0) {
            arenas.hold(buffer, asynchronous);
            fileBacked = RdmaSockBuffers.isFileBacked(buffer);
        }
        return this;
    }

    BufferBytes of(ByteBuffer[] several, int offset, int length, boolean asynchronous) {
        start(offset);
        buffers = several;
        for (int i = offset, used = 0; i < offset + length && used < MAX_BUFFERS; i++) {
            ByteBuffer buffer = several[i];
            checkWritable(buffer);
            int room = buffer.remaining();
            arenas.hold(buffer, asynchronous);
            used += room > 0 ? 1 : 0;
            remaining += room;
            if (overflowRoom > 0 || (forReads && room > 0 && !buffer.isDirect() && occurs(buffer, first, i))) {
                overflowRoom += room;
            } else {
                fileBacked |= RdmaSockBuffers.isFileBacked(buffer);
                end = i + 1;
            }
        }
        return this;
    }

    private void start(int offset) {
        first = offset;
        next = offset;
        end = offset;
        movedInCurrent = 0;
        remaining = 0;
        moved = false;
        fileBacked = false;
        overflowRoom = 0;
        overflowed = false;
    }

    private void checkWritable(ByteBuffer buffer) {
        if (forReads && buffer.isReadOnly()) {
            throw new IllegalArgumentException("Read-only buffer");
        }
    }

    @SuppressWarnings("ReferenceEquality")
    private boolean occurs(ByteBuffer buffer, int from, int to) {
        for (int i = from; i < to; i++) {
            if (buffers[i] == buffer) {
                return true;
            }
        }
        return false;
    }

    /** Ends the call. The application's buffers must not stay reachable from here. */
    void release() {
        current = EMPTY;
        if (owner != null) {
            owner = null;
        }
        if (buffers.length != 0) {
            buffers = NONE;
        }
        arenas.releaseAll();
    }

    @Override
    public long remaining() {
        return remaining;
    }

    BufferBytes blocking(boolean isBlocking) {
        mayWait = isBlocking;
        return this;
    }

    @Override
    public boolean mayWait() {
        return mayWait;
    }

    /** For a blocking write of one buffer. Has no effect on a buffer that must be copied. */
    void allowZeroCopy() {
        owner = RdmaSockBuffers.ownerOf(current);
    }

    @Override
    public boolean allowsZeroCopy() {
        return owner != null;
    }

    @Override
    public ByteBuffer owner() {
        return requireNonNull(owner);
    }

    @Override
    public int indexInOwner() {
        return RdmaSockBuffers.offsetIn(owner(), current) + cursorPosition();
    }

    @Override
    boolean hasMoved() {
        return moved;
    }

    @Override
    void updatePositions() {
        if (moved) {
            // Read first, because the current buffer may also be one of the earlier ones.
            int position = cursorPosition();
            for (int i = first; i < next - 1; i++) {
                buffers[i].position(buffers[i].limit());
            }
            current.position(position);
        }
    }

    /** The JDK throws this, and loses the excess bytes, when a read reaches the second mention of a heap buffer. */
    void throwIfOverflowed() {
        if (overflowed) {
            throw new BufferOverflowException();
        }
    }

    private int cursorPosition() {
        return current.position() + movedInCurrent;
    }

    /** Moves the cursor to a buffer that has bytes left, and returns how many. */
    private int nextRun() {
        int run = current.remaining() - movedInCurrent;
        while (run <= 0) {
            if (next == end) {
                throw new IllegalStateException("a buffer was changed during a read or write");
            }
            current = buffers[next++];
            movedInCurrent = 0;
            run = current.remaining();
        }
        return run;
    }

    private void advance(int count) {
        movedInCurrent += count;
        remaining -= count;
        moved = true;
    }

    @Override
    public void takeFrom(ByteBuffer source, int index, int length) {
        int kept = (int) Math.min(length, Math.max(0, remaining - overflowRoom));
        for (int done = 0, step; done < kept; done += step) {
            step = Math.min(kept - done, nextRun());
            if (current.isDirect()) {
                CheckedCopy.copy(current, cursorPosition(), source, index + done, step);
            } else {
                current.put(cursorPosition(), source, index + done, step);
            }
            advance(step);
        }
        if (kept < length) {
            overflowed = true;
            remaining -= length - kept;
        }
    }

    @Override
    public void moveTo(ByteBuffer target, int index, int length) {
        for (int done = 0, step; done < length; done += step) {
            step = Math.min(length - done, nextRun());
            CheckedCopy.copy(target, index + done, current, cursorPosition(), step);
            advance(step);
        }
    }

    @Override
    int peek(ByteBuffer target) {
        int length = Math.min(target.remaining(), nextRun());
        CheckedCopy.copy(target, 0, current, cursorPosition(), length);
        return length;
    }

    @Override
    public void skip(long count) {
        for (long left = count, step; left > 0; left -= step) {
            step = Math.min(left, nextRun());
            advance((int) step);
        }
    }

    @Override
    boolean isFileBacked() {
        return fileBacked;
    }

    @Override
    void checkMemory() throws IOException {
        if (fileBacked) {
            MappedMemory.check(current, cursorPosition());
            for (int i = next; i < end; i++) {
                MappedMemory.check(buffers[i], buffers[i].position());
            }
        }
    }

    @Override
    void limitToIntactMemory() throws IOException {
        long intact = 0;
        for (int i = first - 1; i < end; i++) {
            ByteBuffer buffer = i < first ? current : buffers[i];
            int bytes = MappedMemory.intactBytes(buffer);
            intact += bytes;
            if (bytes < buffer.remaining()) {
                if (intact == 0) {
                    MappedMemory.check(buffer, buffer.position());
                    // The file has grown again.
                    return;
                }
                remaining = intact;
                overflowRoom = 0;
                return;
            }
        }
    }

    @Override
    public long readPlain() throws IOException {
        int run = nextRun();
        if (overflowRoom > 0) {
            // The JDK's scattering read would throw without telling how many bytes it took from the stream.
            return readThroughTransit((int) Math.min(remaining, MAX_PLAIN_HEAP_WRITE));
        }
        if (next < end) {
            try {
                // A read happens once in a call, so the JDK may move the positions itself.
                return RdmaSockJdk.read(descriptor, buffers, next - 1, end - next + 1);
            } catch (OutOfMemoryError beforeTheSystemCall) {
                // A read into one buffer needs no heap.
            }
        }
        return current.isDirect() ? RdmaSockJdk.read(descriptor, current) : readThroughTransit(run);
    }

    @Override
    public long writePlain() throws IOException {
        int run = nextRun();
        int count = movedInCurrent == 0 && next < end ? buffersToGather() : 1;
        if (count > 1) {
            long result;
            try {
                result = gather(next - 1, count);
            } catch (OutOfMemoryError beforeTheSystemCall) {
                // A write from one buffer needs no heap.
                return writeCurrent(run);
            }
            skip(result);
            return result;
        }
        return writeCurrent(run);
    }

    @Override
    public long writePlain(int limit) throws IOException {
        return writeCurrent(Math.min(limit, nextRun()));
    }

    private int writeCurrent(int length) throws IOException {
        if (!current.isDirect()) {
            return writeThroughTransit(length);
        }
        int position = current.position();
        int limit = current.limit();
        int result;
        try {
            int start = cursorPosition();
            result = RdmaSockJdk.write(descriptor, current.limit(start + length).position(start));
        } finally {
            current.limit(limit).position(position);
        }
        skip(result);
        return result;
    }

    /** Counts the buffers, from the current one on, that it takes to reach the limit on heap bytes. */
    private int buffersToGather() {
        int from = next - 1;
        int to = from;
        long heapRoom = MAX_PLAIN_HEAP_WRITE;
        while (heapRoom > 0 && to < end) {
            heapRoom -= heapBytes(buffers[to++]);
        }
        // The last buffer is shortened to fit, which would also shorten an earlier mention of it.
        return heapRoom < 0 && occurs(buffers[to - 1], from, to - 1) ? to - from - 1 : to - from;
    }

    /** Writes to the kernel, and leaves every buffer as it was. */
    private long gather(int from, int count) throws IOException {
        if (savedPositions.length < count) {
            savedPositions = new int[2 * count];
        }
        long heapRoom = MAX_PLAIN_HEAP_WRITE;
        for (int i = 0; i < count; i++) {
            savedPositions[i] = buffers[from + i].position();
            heapRoom -= heapBytes(buffers[from + i]);
        }
        ByteBuffer last = buffers[from + count - 1];
        int limit = last.limit();
        last.limit(limit + (int) Math.min(0, heapRoom));
        try {
            return RdmaSockJdk.write(descriptor, buffers, from, count);
        } finally {
            last.limit(limit);
            for (int i = 0; i < count; i++) {
                buffers[from + i].position(savedPositions[i]);
            }
        }
    }

    private static long heapBytes(ByteBuffer buffer) {
        return buffer.isDirect() ? 0 : buffer.remaining();
    }
}
