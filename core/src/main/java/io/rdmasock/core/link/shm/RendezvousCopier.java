package io.rdmasock.core.link.shm;

import io.rdmasock.bindings.libc.NativeBuffer;
import io.rdmasock.bindings.libc.NonTemporalCopy;
import io.rdmasock.core.common.Clock;
import io.rdmasock.core.common.NotInlined;
import io.rdmasock.core.link.Payload;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Copies large writes into the peer's buffer, with the faster kind of stores. Guarded by the connection's lock. */
final class RendezvousCopier {
    /** A shorter copy is over too soon to be timed, or to make up for the non-temporal copy's call and fence. */
    static final int MIN_NON_TEMPORAL_BYTES = 8 << 10;

    /** Small enough to stay in the CPU's first-level cache. */
    private static final int STAGING_BYTES = 16 << 10;

    private final @Nullable NonTemporalCopy nonTemporal;
    private final CopySelector selector = new CopySelector();

    /**
     * The application's memory can move or be freed, so its bytes reach native code through this buffer. It starts out
     * zeroed and serves one link only, so a copy that faults can't pass on another connection's bytes.
     */
    private final NativeBuffer staging;

    RendezvousCopier(@Nullable NonTemporalCopy nonTemporal) {
        this.nonTemporal = nonTemporal;
        staging = new NativeBuffer(nonTemporal == null ? 1 : STAGING_BYTES);
    }

    @NotInlined
    void copy(ByteBuffer target, int offset, int length, Payload payload) {
        if (nonTemporal == null || length < MIN_NON_TEMPORAL_BYTES || offset % NonTemporalCopy.LINE_BYTES != 0) {
            payload.moveTo(target, offset, length);
            return;
        }
        boolean isNonTemporal = selector.nextIsNonTemporal();
        long start = Clock.now();
        if (isNonTemporal) {
            copyThroughStaging(nonTemporal, target, offset, length, payload);
        } else {
            payload.moveTo(target, offset, length);
        }
        selector.recordCopy(isNonTemporal, length, Clock.now() - start);
    }

    void copyThroughStaging(NonTemporalCopy copy, ByteBuffer target, int offset, int length, Payload payload) {
        ByteBuffer staged = staging.bytes();
        int wholeLines = length - length % NonTemporalCopy.LINE_BYTES;
        for (int done = 0, step; done < wholeLines; done += step) {
            step = Math.min(wholeLines - done, STAGING_BYTES);
            payload.moveTo(staged, 0, step);
            copy.copy(staged, target, offset + done, step);
        }
        if (wholeLines < length) {
            payload.moveTo(target, offset + wholeLines, length - wholeLines);
        }
    }

    /** A second call does nothing. */
    void close() {
        staging.close();
    }
}
