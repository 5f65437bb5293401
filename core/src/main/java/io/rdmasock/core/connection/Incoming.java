package io.rdmasock.core.connection;

import io.rdmasock.core.stream.Sink;
import java.io.IOException;

/** The application's room for one read. */
public interface Incoming extends Sink {
    /** Reads from the TCP socket as the JDK does. Returns a count, or a negative JDK status. */
    long readPlain() throws IOException;
}
