package io.rdmasock.core.common;

/** A reason, with the particulars of one case; {@code detail} may be empty. */
public record FallbackCause(Reason reason, String detail) {
    private static final FallbackCause[] WITHOUT_DETAIL = new FallbackCause[Reason.values().length];

    static {
        for (Reason reason : Reason.values()) {
            WITHOUT_DETAIL[indexOf(reason)] = new FallbackCause(reason, "");
        }
    }

    /** Allocates nothing, so a stream can move back to TCP while the heap is full. */
    public static FallbackCause of(Reason reason) {
        return WITHOUT_DETAIL[indexOf(reason)];
    }

    @SuppressWarnings("EnumOrdinal")
    private static int indexOf(Reason reason) {
        return reason.ordinal();
    }

    public static FallbackCause of(Reason reason, Throwable failure) {
        String message = failure.getMessage();
        return new FallbackCause(reason, message == null ? failure.toString() : message);
    }

    public String describe() {
        return detail.isEmpty() ? reason.text() : reason.text() + " (" + detail + ")";
    }
}
