package io.rdmasock.core.wire;

import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.Reason;

/** Says why a link was not made. That is an everyday outcome, so the exception has no stack trace. */
public final class LinkRefusedException extends Exception {
    private final FallbackCause why;

    public LinkRefusedException(FallbackCause why) {
        super(why.describe(), null, false, false);
        this.why = why;
    }

    public LinkRefusedException(Reason reason, String detail) {
        this(new FallbackCause(reason, detail));
    }

    public FallbackCause why() {
        return why;
    }
}
