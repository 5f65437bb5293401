package io.rdmasock.quiet;

import java.util.function.Supplier;

/** Stands in for java.util.logging's class of this name inside jnr and jffi, whose failures surface as exceptions. */
public final class Logger {
    private Logger() {}

    public static Logger getLogger(String name) {
        return new Logger();
    }

    public void finest(String message) {}

    public void finest(Supplier<String> message) {}

    public void info(String message) {}

    public void log(Level level, String message) {}

    public void log(Level level, String message, Object parameter) {}

    public void log(Level level, String message, Throwable thrown) {}
}
