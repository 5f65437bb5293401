package io.rdmasock.core.config;

import java.io.File;
import java.util.Map;
import java.util.Properties;
import org.jspecify.annotations.Nullable;

/**
 * All that the user has configured.
 *
 * @param file the rule file, or null if there is none
 */
public record Config(@Nullable String file, Rules rules, Settings settings) {
    private static final String PROPERTY_PREFIX = "rdmasock.";
    private static final String SYSTEM_FILE = "/etc/rdma-sock.conf";

    /** RDMA bypasses the host's packet filters, so it takes a rule. */
    private static final String WITHOUT_FILE = "connect * * via=shm\nbind * * via=shm";

    /** Finds and reads the rule file; {@code argument} is what followed the jar's name in the {@code -javaagent} flag. */
    public static Config load(@Nullable String argument, Properties properties, Map<String, String> environment)
            throws ConfigException {
        String file = firstGiven(
                argument,
                properties.getProperty(PROPERTY_PREFIX + "config"),
                environment.get("RDMA_SOCK_CONFIG"),
                properties.getProperty("com.sun.sdp.conf"),
                new File(SYSTEM_FILE).exists() ? SYSTEM_FILE : null);
        Settings settings = new Settings();
        Rules rules = file == null
                ? RuleParser.parse("defaults", WITHOUT_FILE, settings)
                : RuleParser.parse(file, read(file), settings);
        override(settings, properties);
        return new Config(file, rules, settings);
    }

    private static @Nullable String firstGiven(@Nullable String... candidates) {
        for (String candidate : candidates) {
            if (candidate != null && !candidate.isEmpty()) {
                return candidate;
            }
        }
        return null;
    }

    private static String read(String file) throws ConfigException {
        try {
            return RuleText.read(file);
        } catch (ConfigException e) {
            throw e.at(file + ":0");
        }
    }

    private static void override(Settings settings, Properties properties) throws ConfigException {
        for (String property : properties.stringPropertyNames()) {
            if (property.startsWith(PROPERTY_PREFIX) && !property.equals(PROPERTY_PREFIX + "config")) {
                try {
                    String name = property.substring(PROPERTY_PREFIX.length());
                    settings.set(Words.choose("setting", name, Setting.values()), properties.getProperty(property));
                } catch (ConfigException e) {
                    throw e.at("-D" + property);
                }
            }
        }
    }
}
