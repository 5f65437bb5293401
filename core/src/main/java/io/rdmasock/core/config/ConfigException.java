package io.rdmasock.core.config;

/** A mistake in the user's configuration. Its message is all that the user needs to see. */
public final class ConfigException extends Exception {
    public ConfigException(String message) {
        super(message, null, false, false);
    }

    /** Returns a copy whose message starts with where the mistake is, such as {@code FILE:LINE}. */
    ConfigException at(String location) {
        return new ConfigException(location + ": " + getMessage());
    }
}
