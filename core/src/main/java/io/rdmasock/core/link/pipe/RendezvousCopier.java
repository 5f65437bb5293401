package io.rdmasock.core.link.pipe;

import io.rdmasock.bindings.libc.NonTemporalCopy;
import io.rdmasock.core.common.NotInlined;
import io.rdmasock.core.link.Chunk;
import io.rdmasock.core.link.Environment;
import io.rdmasock.core.link.Source;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Copies large writes into a pipe, with the faster kind of stores. Guarded by the connection's lock. */
final class RendezvousCopier {
    /** A shorter copy is over too soon to be timed, or to make up for the non-temporal copy's call and fence. */
    static final int MIN_NON_TEMPORAL_BYTES = 8 << 10;

    /** Small enough to stay in the CPU's first-level cache. */
    private static final int STAGING_BYTES = 16 << 10;

    private final @Nullable NonTemporalCopy nonTemporal;
    private final Environment environment;
    private final CopySelector selector = new CopySelector();

    /**
     * The application's memory can move or be freed, so its bytes reach native code through this chunk. It starts out
     * zeroed and serves one stream only, so a copy that faults can't pass on another connection's bytes.
     */
    private @Nullable Chunk staging;

    RendezvousCopier(@Nullable NonTemporalCopy nonTemporal, Environment environment) {
        this.nonTemporal = nonTemporal;
        this.environment = environment;
    }

    @NotInlined
    void copy(ByteBuffer target, int offset, int length, Source source) {
        if (nonTemporal == null || length < MIN_NON_TEMPORAL_BYTES) {
            source.moveTo(target, offset, length);
            return;
        }
        boolean isNonTemporal = selector.nextIsNonTemporal();
        long start = environment.now();
        if (isNonTemporal) {
            copyThroughStaging(nonTemporal, target, offset, length, source);
        } else {
            source.moveTo(target, offset, length);
        }
        selector.recordCopy(isNonTemporal, length, environment.now() - start);
    }

    void copyThroughStaging(NonTemporalCopy copy, ByteBuffer target, int offset, int length, Source source) {
        if (staging == null) {
            staging = environment.takeChunk();
            staging.dirtyBytes = STAGING_BYTES;
        }
        int done = -offset & (NonTemporalCopy.LINE_BYTES - 1);
        int linesEnd = length - (length - done) % NonTemporalCopy.LINE_BYTES;
        if (done > 0) {
            source.moveTo(target, offset, done);
        }
        for (int step; done < linesEnd; done += step) {
            step = Math.min(linesEnd - done, STAGING_BYTES);
            source.moveTo(staging.memory, staging.start, step);
            copy.copy(staging.memory, staging.start, target, offset + done, step);
        }
        if (done < length) {
            source.moveTo(target, offset + done, length - done);
        }
    }

    /** Gives the staging memory back. */
    void rest() {
        Chunk last = staging;
        staging = null;
        if (last != null) {
            environment.returnChunk(last);
        }
    }
}
