package io.rdmasock.core.link.simulation;

/** Assertions that are cheap enough for every step of a simulation. */
public final class Checks {
    private Checks() {}

    public static void forbid(boolean happened, String what) {
        if (happened) {
            throw new AssertionError(what);
        }
    }
}
