package io.rdmasock.core.handshake;

import java.nio.ByteBuffer;

/** Sixteen random bytes, as two little-endian words. */
public record Nonce(long low, long high) {
    public static final int BYTES = 16;

    /** Reads from a little-endian buffer. */
    public static Nonce at(ByteBuffer bytes, int index) {
        return new Nonce(bytes.getLong(index), bytes.getLong(index + Long.BYTES));
    }

    public byte byteAt(int index) {
        return (byte) ((index < Long.BYTES ? low : high) >>> (index % Long.BYTES * Byte.SIZE));
    }

    @Override
    public String toString() {
        return "Nonce";
    }
}
