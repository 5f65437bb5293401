package io.rdmasock.core.control;

import io.rdmasock.core.config.ConfigException;
import java.io.IOException;
import java.util.Map;

/** Reads the rule file again, and applies it. It may block, so it never runs on the reactor. */
public interface Reloader {
    /** Returns the fields of the answer. If this throws, the old rules stay. */
    Map<String, Object> reload() throws ConfigException, IOException;
}
