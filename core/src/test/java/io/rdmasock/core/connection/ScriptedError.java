package io.rdmasock.core.connection;

/** Stands for a full heap, a stack overflow or a memory fault at a point that a test has chosen. */
final class ScriptedError extends Error {
    private static final long serialVersionUID = 1;

    ScriptedError() {
        super("thrown by a test", null, false, false);
    }

    @SuppressWarnings("DoNotCallSuggester")
    static void raise() {
        throw new ScriptedError();
    }
}
