package io.rdmasock.core.wire;

import java.nio.ByteBuffer;

/**
 * A frame that carries no payload. {@link FrameType} says what its three words mean. One instance is filled again for
 * each frame, so that receiving allocates nothing.
 */
public final class ControlFrame {
    private final Nonce lastTwoWords = new Nonce();
    private FrameType type = FrameType.ACK;
    private long first;

    /** Reads the body from a little-endian buffer. */
    public ControlFrame readFrom(FrameType frameType, ByteBuffer bytes, int index) {
        return set(
                frameType,
                bytes.getLong(index),
                bytes.getLong(index + Long.BYTES),
                bytes.getLong(index + 2 * Long.BYTES));
    }

    public ControlFrame set(FrameType frameType, long firstWord, long secondWord, long thirdWord) {
        type = frameType;
        first = firstWord;
        lastTwoWords.set(secondWord, thirdWord);
        return this;
    }

    public FrameType type() {
        return type;
    }

    public long first() {
        return first;
    }

    public long second() {
        return lastTwoWords.low();
    }

    public long third() {
        return lastTwoWords.high();
    }

    /** The second and third word. */
    public Nonce nonce() {
        return lastTwoWords;
    }

    /** Leaves out the words, which may be keys. */
    @Override
    public String toString() {
        return type.name();
    }
}
