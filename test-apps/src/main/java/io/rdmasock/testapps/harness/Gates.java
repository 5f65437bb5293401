package io.rdmasock.testapps.harness;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Lets a test pause a program between its phases. The program waits at each named gate until the test opens it. */
public record Gates(Path folder) {
    public Gates(TestHost testHost) throws IOException {
        this(testHost.newFolder("gates"));
    }

    public String argument() {
        return "gates=" + folder;
    }

    public Gates open(String... names) throws IOException {
        for (String name : names) {
            Files.writeString(folder.resolve(name), "");
        }
        return this;
    }
}
