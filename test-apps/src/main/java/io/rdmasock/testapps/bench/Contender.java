package io.rdmasock.testapps.bench;

import java.io.IOException;

/** Something that can be measured. */
record Contender(String name, Measure measure) {
    interface Measure {
        Sample take() throws IOException;
    }
}
