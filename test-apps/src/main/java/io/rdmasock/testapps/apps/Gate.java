package io.rdmasock.testapps.apps;

import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Lets a test act between two phases of a program. With {@code gates=FOLDER}, a file there opens the gate of its name.
 */
final class Gate {
    private Gate() {}

    /** Prints the gate's name, and waits until the test opens the gate. */
    static void pass(Options options, String name) throws InterruptedException {
        System.out.println(name + " yes");
        while (!isOpen(options, name)) {
            Thread.sleep(20);
        }
    }

    static boolean isOpen(Options options, String name) {
        return !options.has("gates") || Files.exists(Path.of(options.text("gates", ""), name));
    }
}
