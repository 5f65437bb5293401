package io.rdmasock.core.connection;

import io.rdmasock.bindings.Errno;
import io.rdmasock.bindings.LibC;
import io.rdmasock.bindings.Memory;
import io.rdmasock.bindings.Scratch;
import io.rdmasock.core.handshake.Nonce;
import io.rdmasock.core.link.Reactor;
import io.rdmasock.core.stream.Host;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;

/** The real clock, randomness and memory. Safe for any thread. */
final class NativeHost implements Host {
    private static final int CHUNK_BYTES = 64 << 10;
    private static final int MAX_SPARE_CHUNKS = 32;

    /** Guarded by this. */
    private final ArrayDeque<ByteBuffer> spare = new ArrayDeque<>();

    @Override
    public long now() {
        return Reactor.now();
    }

    /** Not SecureRandom, which would set up the security providers before the application has chosen them. */
    @Override
    public Nonce nonce() {
        try (Scratch random = new Scratch(Nonce.BYTES)) {
            if (LibC.C.getrandom(random.address(), Nonce.BYTES, 0) != Nonce.BYTES) {
                throw new IllegalStateException("getrandom: " + Errno.text(Errno.last()));
            }
            return Nonce.at(random.bytes(), 0);
        }
    }

    @Override
    public synchronized ByteBuffer takeChunk() {
        return spare.isEmpty() ? Memory.allocate(CHUNK_BYTES) : spare.removeLast();
    }

    @Override
    public synchronized void returnChunk(ByteBuffer chunk) {
        if (spare.size() < MAX_SPARE_CHUNKS) {
            spare.addLast(chunk);
        } else {
            Memory.free(chunk);
        }
    }
}
