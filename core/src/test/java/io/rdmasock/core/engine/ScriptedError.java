package io.rdmasock.core.engine;

/** Stands for a full heap, a stack overflow or a memory fault at a point that a test has chosen. */
public final class ScriptedError extends Error {
    private static final long serialVersionUID = 1;

    public ScriptedError() {
        super("thrown by a test", null, false, false);
    }

    @SuppressWarnings("DoNotCallSuggester")
    public static void raise() {
        throw new ScriptedError();
    }
}
