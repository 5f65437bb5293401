package io.rdmasock.testapps.bench;

import java.io.IOException;

/** Something that can be measured. */
record Contender(String name, Entrance entrance) {
    /** Gets ready to be measured. */
    interface Entrance {
        Meter enter() throws IOException;
    }

    /** Takes one sample at each turn, and uses no CPU between them. */
    interface Meter {
        Sample take() throws IOException;

        /** Warms up for a little, and returns whether there was any of that left to do. */
        default boolean warmUp() throws IOException {
            return false;
        }

        /** Throws if the samples are not to be trusted. */
        default void finish() throws IOException {}
    }

    /** One that starts its programs anew for each sample. */
    static Contender afresh(String name, Meter meter) {
        return new Contender(name, () -> meter);
    }
}
