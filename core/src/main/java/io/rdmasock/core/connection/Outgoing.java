package io.rdmasock.core.connection;

import io.rdmasock.core.stream.Source;
import java.io.IOException;

/** The application's bytes for one write. */
public interface Outgoing extends Source {
    /** Writes to the TCP socket as the JDK does. Returns a count, or a negative JDK status. */
    long writePlain() throws IOException;
}
