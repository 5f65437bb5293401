package io.rdmasock.testapps.harness;

import io.rdmasock.testapps.apps.conformance.Conformance;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * A class data sharing (CDS) archive of the running JDK, with the JDK classes and lambda forms that the agent needs.
 * Under emulation it saves seconds of each JVM's start. It holds no class of the agent or of a test.
 */
public record ClassArchive(Path file) {
    /** Builds the archive on this host, from the classes that a short linked run loads. */
    public static ClassArchive build() throws IOException {
        try (LocalHost host = new LocalHost()) {
            Path folder = Project.newFolder("archive");
            Jvm.withAgent(Jdk.CURRENT, Jvm.REQUIRED)
                    .flags("-XX:DumpLoadedClassList=" + folder.resolve("loaded"))
                    .start(host, Conformance.class, "only=^sequence", "sequences=1")
                    .succeed();
            // The list's ids matter only to custom class loaders, and would clash with those of the JDK's own list.
            host.shell("""
                    cd '%s'
                    cat '%s/lib/classlist' loaded | grep -v 'io/rdmasock\\| source: ' | sed 's/ id: .*//' >classes
                    '%s' -Xshare:dump -XX:SharedClassListFile=classes -XX:SharedArchiveFile=classes.jsa
                    """.formatted(folder, Jdk.CURRENT.home(), Jdk.CURRENT.java()));
            return new ClassArchive(folder.resolve("classes.jsa"));
        }
    }

    /** Makes this the JDK's default archive in a guest, so that every JVM there uses it without a flag. */
    public void installIn(Guest guest) throws IOException {
        Path standard = Jdk.CURRENT.home().resolve("lib/server/classes.jsa");
        if (Files.exists(standard)) {
            guest.shell("mount --bind '%s' '%s'".formatted(file, standard));
        }
    }
}
