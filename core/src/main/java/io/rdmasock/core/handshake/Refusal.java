package io.rdmasock.core.handshake;

import io.rdmasock.core.stats.Cause;
import io.rdmasock.core.stats.Reason;

/** No link comes about, and this is why. An everyday outcome, so it has no stack trace. */
public final class Refusal extends Exception {
    private final Cause why;

    public Refusal(Cause why) {
        super(why.describe(), null, false, false);
        this.why = why;
    }

    public Refusal(Reason reason, String detail) {
        this(new Cause(reason, detail));
    }

    public Cause why() {
        return why;
    }
}
