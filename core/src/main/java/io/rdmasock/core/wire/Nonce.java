package io.rdmasock.core.wire;

import java.nio.ByteBuffer;

/** Sixteen random bytes, as two little-endian words. It is filled in place, so that a move allocates nothing. */
public final class Nonce {
    public static final int BYTES = 16;

    private long low;
    private long high;

    public Nonce set(long lowWord, long highWord) {
        low = lowWord;
        high = highWord;
        return this;
    }

    public long low() {
        return low;
    }

    public long high() {
        return high;
    }

    /** Reads from a little-endian buffer. */
    public Nonce readFrom(ByteBuffer bytes, int index) {
        return set(bytes.getLong(index), bytes.getLong(index + Long.BYTES));
    }

    public byte byteAt(int index) {
        return (byte) ((index < Long.BYTES ? low : high) >>> (index % Long.BYTES * Byte.SIZE));
    }

    public boolean matches(Nonce other) {
        return low == other.low && high == other.high;
    }

    /** Leaves out the bytes, which are a secret. */
    @Override
    public String toString() {
        return "Nonce";
    }
}
