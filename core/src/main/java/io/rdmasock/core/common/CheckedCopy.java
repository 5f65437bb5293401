package io.rdmasock.core.common;

import java.nio.ByteBuffer;

/**
 * Copies to or from an application's direct buffer, and throws if that memory has gone, as a mapped file's does when
 * the file is truncated.
 *
 * <p>The JVM survives such a memory fault, but reports it only at some later point. Meanwhile compiled code has ended
 * the copy early, and the interpreter has skipped the faulting loads and stored whatever its registers held. Truncation
 * removes the end of a range first, so this class checks that the end arrived. It compares eight bytes, since a stale
 * register matches a single byte too often.
 */
public final class CheckedCopy {
    /** A check also fails if the source is changed during the copy, which TCP allows. */
    private static final int ATTEMPTS = 16;

    private CheckedCopy() {}

    /**
     * Copies {@code length} bytes from {@code source} at {@code position} to {@code target} at {@code index}, and moves
     * neither buffer's position.
     *
     * @throws InternalError if the target may not hold the source's bytes
     */
    public static void copy(ByteBuffer target, int index, ByteBuffer source, int position, int length) {
        if (!source.isDirect() || length == 0) {
            target.put(index, source, position, length);
        } else if (!tryCopy(target, index, source, position, length)) {
            retry(target, index, source, position, length);
        }
    }

    private static void retry(ByteBuffer target, int index, ByteBuffer source, int position, int length) {
        for (int attempt = 1; attempt < ATTEMPTS; attempt++) {
            if (tryCopy(target, index, source, position, length)) {
                return;
            }
        }
        throw new InternalError("a memory fault interrupted a copy of the application's buffer");
    }

    private static boolean tryCopy(ByteBuffer target, int index, ByteBuffer source, int position, int length) {
        if (length < Long.BYTES) {
            return tryShortCopy(target, index, source, position, length);
        }
        int tail = length - Long.BYTES;
        long expected = source.getLong(position + tail);
        if (source.order() != target.order()) {
            expected = Long.reverseBytes(expected);
        }
        target.putLong(index + tail, ~expected);
        target.put(index, source, position, length);
        return target.getLong(index + tail) == expected;
    }

    private static boolean tryShortCopy(ByteBuffer target, int index, ByteBuffer source, int position, int length) {
        int last = length - 1;
        byte expected = source.get(position + last);
        target.put(index + last, (byte) ~expected);
        // One byte can match by chance, so the target also has to show that it changed.
        byte before = target.get(index + last);
        target.put(index, source, position, length);
        return before == (byte) ~expected && target.get(index + last) == expected;
    }
}
