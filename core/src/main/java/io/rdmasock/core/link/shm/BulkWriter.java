package io.rdmasock.core.link.shm;

import io.rdmasock.bindings.Scratch;
import io.rdmasock.bindings.StreamingCopy;
import io.rdmasock.core.link.Payload;
import io.rdmasock.core.link.Reactor;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Copies large writes into the peer's buffer. Guarded like its link. */
final class BulkWriter {
    /** A shorter copy is over too soon to be timed, or to make up for the streaming copy's call and fence. */
    private static final int MIN_STREAMED_BYTES = 8 << 10;
    /** The application's memory can move or be freed, so its bytes reach native code through this much of the cache. */
    private static final int STAGE_BYTES = 16 << 10;

    private final @Nullable StreamingCopy streaming;
    private final StoreChoice choice = new StoreChoice();
    private @Nullable Scratch stage;

    BulkWriter(@Nullable StreamingCopy streaming) {
        this.streaming = streaming;
    }

    void fill(ByteBuffer granted, int offset, int length, Payload payload) {
        if (streaming == null || length < MIN_STREAMED_BYTES || offset % StreamingCopy.LINE_BYTES != 0) {
            payload.moveTo(granted, offset, length);
            return;
        }
        boolean streams = choice.streams();
        long start = Reactor.now();
        if (streams) {
            stream(streaming, granted, offset, length, payload);
        } else {
            payload.moveTo(granted, offset, length);
        }
        choice.took(streams, length, Reactor.now() - start);
    }

    void stream(StreamingCopy copy, ByteBuffer granted, int offset, int length, Payload payload) {
        if (stage == null) {
            stage = new Scratch(STAGE_BYTES);
        }
        ByteBuffer staged = stage.bytes();
        int whole = length - length % StreamingCopy.LINE_BYTES;
        for (int done = 0, step; done < whole; done += step) {
            step = Math.min(whole - done, STAGE_BYTES);
            payload.moveTo(staged, 0, step);
            copy.copy(staged, granted, offset + done, step);
        }
        if (whole < length) {
            payload.moveTo(granted, offset + whole, length - whole);
        }
    }

    void close() {
        if (stage != null) {
            stage.close();
            stage = null;
        }
    }
}
