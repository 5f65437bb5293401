package io.rdmasock.core.connection;

import io.rdmasock.core.link.Sink;
import java.io.IOException;

/** The application's buffers for one read. */
public interface ReadTarget extends Sink {
    /** Reads from the TCP socket as the JDK does. Returns a count, or a negative JDK status. */
    long readPlain() throws IOException;
}
