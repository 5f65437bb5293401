package io.rdmasock.testapps.bench;

import java.io.IOException;

/** A program or tool that the benchmark measures. */
record Candidate(String name, Starter starter) {
    /** Starts the candidate's programs for one round. */
    interface Starter {
        Meter start() throws IOException;
    }

    /** Takes one sample at each turn, and uses no CPU between them. */
    interface Meter {
        Sample take() throws IOException;

        /** Runs one short step of the warm-up. Returns false if the warm-up was already complete. */
        default boolean warmUp() throws IOException {
            return false;
        }

        /** Ends the programs, and throws if the samples are invalid. */
        default void finish() throws IOException {}
    }

    /** A candidate that starts new programs for each sample. */
    static Candidate perSample(String name, Meter meter) {
        return new Candidate(name, () -> meter);
    }
}
