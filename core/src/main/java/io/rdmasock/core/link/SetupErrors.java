package io.rdmasock.core.link;

import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.InternalErrors;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.wire.LinkRefusedException;
import java.io.IOException;

/**
 * Turns whatever ends a link's set-up into a refusal, also while the heap is full. Each transport makes one in advance,
 * so that nothing is left to load or allocate by then.
 */
public final class SetupErrors {
    /** Can be thrown again and again, since a refusal has no stack trace and never changes. */
    private final LinkRefusedException internalError =
            new LinkRefusedException(FallbackCause.of(Reason.INTERNAL_ERROR));

    /** Records anything but a refusal or a failed system call as an internal error. */
    public LinkRefusedException refusalFor(Throwable error) {
        try {
            if (error instanceof LinkRefusedException refusal) {
                return refusal;
            }
            if (error instanceof IOException) {
                return new LinkRefusedException(FallbackCause.of(Reason.SETUP_FAILED, error));
            }
        } catch (Throwable second) {
            InternalErrors.record(second);
            return internalError;
        }
        InternalErrors.record(error);
        return internalError;
    }
}
