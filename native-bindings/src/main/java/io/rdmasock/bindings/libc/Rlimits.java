package io.rdmasock.bindings.libc;

import io.rdmasock.bindings.libc.LibcStructs.Rlimit;

/** The process's resource limits. */
public final class Rlimits {
    public static final long UNLIMITED = Long.MAX_VALUE;

    private Rlimits() {}

    public static long soft(int resource) {
        try (NativeBuffer limit = new NativeBuffer(Rlimit.SIZE)) {
            LibC.C.getrlimit(resource, limit.address());
            long value = limit.bytes().getLong(Rlimit.RLIM_CUR);
            return value < 0 ? UNLIMITED : value;
        }
    }
}
