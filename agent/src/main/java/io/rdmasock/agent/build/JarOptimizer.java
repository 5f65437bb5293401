package io.rdmasock.agent.build;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.zip.CRC32;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;

/**
 * The last step of the build. It does once what every JVM would otherwise do at start-up or before its first link. This
 * package is not in the jar.
 */
public final class JarOptimizer {
    private static final String FOLDER = "impl/";
    private static final String OWN = FOLDER + "io/rdmasock/";

    /** What only the commands use goes into a jar of its own, which the agent neither indexes nor keeps in memory. */
    private static final Pattern FOR_COMMANDS = Pattern.compile(FOLDER
            + "(io/rdmasock/agent/cli/|picocli/|com/kenai/jnr/|org/objectweb/asm/\\w+/"
            + "|jnr/(?!constants/Constant\\.|constants/platform/linux/Errno[.$])).*");

    // Both have the same length, so that one can replace the other in a class file.
    private static final String LOGGING = "java/util/logging/";
    private static final String NO_LOGGING = "io/rdmasock/quiet/";

    /** One time for all entries makes the build reproducible. */
    private static final LocalDateTime TIME = LocalDateTime.of(2000, 1, 1, 0, 0);

    private JarOptimizer() {}

    /** Takes the assembled jar and the jar to write. */
    public static void main(String[] arguments) throws IOException {
        Map<String, byte[]> entries = read(Path.of(arguments[0]));
        entries.replaceAll(JarOptimizer::withoutLogging);
        Map<String, byte[]> own = new LinkedHashMap<>();
        entries.forEach((name, content) -> {
            if (name.startsWith(OWN) && name.endsWith(".class")) {
                own.putAll(LambdaClasses.generate(content));
            }
        });
        List.copyOf(own.values()).forEach(content -> own.putAll(LibraryStubs.generate(content)));
        own.replaceAll((name, content) -> InliningBarriers.addTo(RecordMethods.writeOut(content)));
        own.forEach((name, content) -> entries.put(FOLDER + name + ".class", content));
        PreloadLists.of(own).forEach((name, content) -> entries.put(FOLDER + name, content));
        entries.put(FOLDER + "packages", packages(entries.keySet()));

        Map<String, byte[]> commands = new LinkedHashMap<>(entries);
        commands.keySet().removeIf(FOR_COMMANDS.asMatchPredicate().negate());
        entries.keySet().removeAll(commands.keySet());
        entries.put(FOLDER + "commands.jar", zip(commands, name -> false));
        Files.write(Path.of(arguments[1]), zip(entries, JarOptimizer::isStored));
    }

    private static Map<String, byte[]> read(Path jar) throws IOException {
        Map<String, byte[]> entries = new LinkedHashMap<>();
        try (ZipFile zip = new ZipFile(jar.toFile())) {
            for (ZipEntry entry : Collections.list(zip.entries())) {
                if (!entry.isDirectory()) {
                    try (InputStream in = zip.getInputStream(entry)) {
                        entries.put(entry.getName(), in.readAllBytes());
                    }
                }
            }
        }
        return entries;
    }

    /** The libraries' logging would start java.util.logging before the application has chosen its manager. */
    private static byte[] withoutLogging(String name, byte[] content) {
        boolean isJnr = name.startsWith(FOLDER + "jnr/") || name.startsWith(FOLDER + "com/kenai/");
        return isJnr && name.endsWith(".class")
                ? new String(content, ISO_8859_1).replace(LOGGING, NO_LOGGING).getBytes(ISO_8859_1)
                : content;
    }

    private static byte[] packages(Set<String> names) {
        Set<String> packages = new TreeSet<>();
        for (String name : names) {
            if (name.startsWith(FOLDER) && name.endsWith(".class")) {
                packages.add(
                        name.substring(FOLDER.length(), name.lastIndexOf('/')).replace('/', '.'));
            }
        }
        return String.join("\n", packages).getBytes(UTF_8);
    }

    /** What nearly every JVM loads is not compressed. */
    private static boolean isStored(String name) {
        return !name.startsWith(FOLDER + "jni/") && !name.startsWith("META-INF/");
    }

    private static byte[] zip(Map<String, byte[]> entries, Predicate<String> isStored) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (ZipOutputStream zip = new ZipOutputStream(bytes)) {
            for (Map.Entry<String, byte[]> each : entries.entrySet()) {
                ZipEntry entry = new ZipEntry(each.getKey());
                entry.setTimeLocal(TIME);
                if (isStored.test(each.getKey())) {
                    CRC32 checksum = new CRC32();
                    checksum.update(each.getValue());
                    entry.setMethod(ZipEntry.STORED);
                    entry.setSize(each.getValue().length);
                    entry.setCrc(checksum.getValue());
                }
                zip.putNextEntry(entry);
                zip.write(each.getValue());
            }
        }
        return bytes.toByteArray();
    }
}
