package io.rdmasock.quiet;

/** See {@link Logger}. */
public enum Level {
    INFO,
    WARNING,
    SEVERE
}
