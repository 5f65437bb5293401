package io.rdmasock.testapps.e2e;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Holds a program between its phases. */
public record Gates(Path folder) {
    public Gates(Place place) throws IOException {
        this(place.newFolder("gates"));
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
