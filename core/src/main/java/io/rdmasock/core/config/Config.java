package io.rdmasock.core.config;

import java.io.File;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.jspecify.annotations.Nullable;

/**
 * The rules and settings that the user has configured.
 *
 * @param file the rule file, or null if there is none
 */
public record Config(@Nullable String file, Rules rules, Settings settings) {
    private static final String PROPERTY_PREFIX = "rdmasock.";
    private static final String SYSTEM_FILE = "/etc/rdma-sock.conf";

    /**
     * The rules when there is no file. RDMA bypasses the host's packet filters, so only an explicit rule enables it.
     */
    private static final String WITHOUT_FILE = "connect * * via=shm\nbind * * via=shm";

    /**
     * Finds and reads the rule file; {@code argument} is what followed the jar's name in the {@code -javaagent} flag.
     */
    public static Config load(@Nullable String argument, Properties properties, Map<String, String> environment)
            throws ConfigException {
        String file = firstGiven(
                argument,
                properties.getProperty(PROPERTY_PREFIX + "config"),
                environment.get("RDMA_SOCK_CONFIG"),
                properties.getProperty("com.sun.sdp.conf"),
                new File(SYSTEM_FILE).exists() ? SYSTEM_FILE : null);
        Config config = file == null ? of(WITHOUT_FILE) : inFile(file, program(properties));
        override(config.settings, properties);
        return config;
    }

    /** Whether a property switches the agent off. That has to work whatever is wrong with the other settings. */
    public static boolean isSwitchedOff(Properties properties) {
        for (String property : properties.stringPropertyNames()) {
            if (property.startsWith(PROPERTY_PREFIX)
                    && property.equalsIgnoreCase(PROPERTY_PREFIX + Setting.ENABLED.word())
                    && Setting.ENABLED.unit.parse(properties.getProperty(property)) == 0) {
                return true;
            }
        }
        return false;
    }

    /** Reads a rule file for a JVM that runs {@code program}, which is a main class or a jar. */
    public static Config inFile(String file, String program) throws ConfigException {
        Settings settings = new Settings();
        return new Config(file, RuleParser.parse(file, read(file), settings, namesOf(program)), settings);
    }

    /** Parses rules that are given as text. */
    public static Config of(String text) throws ConfigException {
        Settings settings = new Settings();
        return new Config(null, RuleParser.parse("rules", text, settings, namesOf("")), settings);
    }

    public String describeRules() {
        int count = rules.all().size();
        return file == null
                ? "no rule file, so connections within this host may use shm, and none uses RDMA"
                : count + (count == 1 ? " rule" : " rules") + " from " + file;
    }

    /** The main class or the jar's name, without the arguments, which may hold secrets. */
    public static String program(Properties properties) {
        String command = properties.getProperty("sun.java.command", "");
        int space = command.indexOf(' ');
        return new File(space < 0 ? command : command.substring(0, space)).getName();
    }

    /** The names that a libsdp rule can match. libsdp calls every JVM "java"; the other names tell JVMs apart. */
    private static List<String> namesOf(String program) {
        return List.of(
                "java", program, program.endsWith(".jar") ? program : program.substring(program.lastIndexOf('.') + 1));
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
