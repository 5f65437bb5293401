package io.rdmasock.core.connection;

import io.rdmasock.core.link.Source;
import java.io.IOException;

/** The application's bytes for one write. */
public interface WriteSource extends Source {
    /** Writes to the TCP socket as the JDK does. Returns a count, or a negative JDK status. */
    long writePlain() throws IOException;

    /** Does the same with no more than {@code limit} bytes, which is less than those that remain. */
    long writePlain(int limit) throws IOException;

    /** Whether the application's call is a blocking one. */
    boolean mayWait();
}
