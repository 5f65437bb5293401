package io.rdmasock.bindings.libc;

import java.io.IOException;

/** A native call failed. */
public final class NativeException extends IOException {
    private final int errno;

    public NativeException(String function, int errno) {
        super(function + ": " + Errno.describe(errno));
        this.errno = errno;
    }

    public int errno() {
        return errno;
    }
}
