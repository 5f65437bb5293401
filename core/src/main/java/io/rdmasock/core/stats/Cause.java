package io.rdmasock.core.stats;

/** A reason, with the particulars of one case; {@code detail} may be empty. */
public record Cause(Reason reason, String detail) {
    public static Cause of(Reason reason) {
        return new Cause(reason, "");
    }

    public static Cause of(Reason reason, Throwable failure) {
        String message = failure.getMessage();
        return new Cause(reason, message == null ? failure.toString() : message);
    }

    public String describe() {
        return detail.isEmpty() ? reason.text() : reason.text() + " (" + detail + ")";
    }
}
