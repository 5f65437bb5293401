package io.rdmasock.testapps.apps.faults;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.util.concurrent.locks.LockSupport;

/** A count that processes share as the length of a file, so that using it allocates nothing. One process raises it. */
final class FileSignal {
    private static final long POLL_NANOS = 2_000_000;

    private final RandomAccessFile file;

    /** The file is beside the folders of the test's JVMs. */
    FileSignal(String name) throws IOException {
        file = new RandomAccessFile("../" + name, "rw");
    }

    /** Returns the new count. */
    long raise() throws IOException {
        file.write(0);
        return file.length();
    }

    void await(long count) throws IOException {
        do {
            LockSupport.parkNanos(POLL_NANOS);
        } while (file.length() < count);
    }
}
