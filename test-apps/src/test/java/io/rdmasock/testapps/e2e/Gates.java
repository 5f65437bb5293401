package io.rdmasock.testapps.e2e;

import io.rdmasock.testapps.apps.Exchange;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Holds the client of an {@link Exchange} between its phases. */
record Gates(Path folder) {
    Gates(Place place) throws IOException {
        this(place.newFolder("gates"));
    }

    String argument() {
        return "gates=" + folder;
    }

    void open(String name) throws IOException {
        Files.writeString(folder.resolve(name), "");
    }
}
