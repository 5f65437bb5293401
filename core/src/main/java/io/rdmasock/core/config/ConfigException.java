package io.rdmasock.core.config;

/** A mistake in the user's configuration. Its message is all that the user needs to see. */
public final class ConfigException extends Exception {
    ConfigException(String message) {
        super(message, null, false, false);
    }

    /** The same mistake, with the place where it was made in front. */
    ConfigException at(String place) {
        return new ConfigException(place + ": " + getMessage());
    }
}
