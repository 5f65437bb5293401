package io.rdmasock.testapps.faults;

import io.rdmasock.testapps.apps.faults.Faults;
import java.io.IOException;
import java.io.InputStream;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.ProtectionDomain;
import java.util.jar.Attributes;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import org.jspecify.annotations.Nullable;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;

/** A Java agent that adds {@link FaultPoints} to the product's classes. It has to start before the product's agent. */
public final class FaultAgent implements ClassFileTransformer {
    private FaultAgent() {}

    public static void premain(String arguments, Instrumentation instrumentation) {
        instrumentation.addTransformer(new FaultAgent());
    }

    /**
     * Writes this agent's jar. The jar puts {@link Faults} on the boot class path, where the product's isolated loader
     * finds it. The agent's other classes come from the class path.
     */
    public static Path writeJar(Path folder) throws IOException {
        Path jar = folder.resolve("faults.jar");
        Manifest manifest = new Manifest();
        Attributes attributes = manifest.getMainAttributes();
        attributes.put(Attributes.Name.MANIFEST_VERSION, "1.0");
        attributes.putValue("Premain-Class", FaultAgent.class.getName());
        attributes.putValue("Boot-Class-Path", jar.getFileName().toString());
        String entry = Faults.class.getName().replace('.', '/') + ".class";
        try (JarOutputStream out = new JarOutputStream(Files.newOutputStream(jar), manifest);
                InputStream in = Faults.class.getResourceAsStream("/" + entry)) {
            out.putNextEntry(new JarEntry(entry));
            in.transferTo(out);
        }
        return jar;
    }

    @Override
    public byte @Nullable [] transform(
            @Nullable ClassLoader loader,
            @Nullable String name,
            @Nullable Class<?> redefined,
            @Nullable ProtectionDomain domain,
            byte[] classFile) {
        if (name == null || !FaultPoints.isInProduct(name)) {
            return null;
        }
        try {
            ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
            new ClassReader(classFile).accept(new FaultPoints(writer, name), 0);
            return writer.toByteArray();
        } catch (RuntimeException e) {
            // The JVM would ignore the exception, and the test would pass without its faults.
            System.out.println("VIOLATION: can't instrument " + name + ": " + e);
            Runtime.getRuntime().halt(1);
            throw e;
        }
    }
}
