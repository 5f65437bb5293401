package io.rdmasock.core.stream;

import io.rdmasock.core.handshake.Nonce;

/** A frame that carries no payload; {@link FrameType} says what its words mean. */
record Control(FrameType type, long first, long second, long third) {
    static Control of(FrameType type) {
        return of(type, 0);
    }

    static Control of(FrameType type, long move) {
        return new Control(type, move, 0, 0);
    }

    static Control of(FrameType type, long move, Nonce nonce) {
        return new Control(type, move, nonce.low(), nonce.high());
    }

    Nonce nonce() {
        return new Nonce(second, third);
    }

    /** Leaves out the words, which may be keys. */
    @Override
    public String toString() {
        return type.name();
    }
}
