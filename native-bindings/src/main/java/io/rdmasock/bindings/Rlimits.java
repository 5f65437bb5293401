package io.rdmasock.bindings;

import io.rdmasock.bindings.LibcStructs.Rlimit;

/** The process's resource limits. */
public final class Rlimits {
    public static final long UNLIMITED = Long.MAX_VALUE;

    private Rlimits() {}

    public static long soft(int resource) {
        try (Scratch limit = new Scratch(Rlimit.SIZE)) {
            LibC.C.getrlimit(resource, limit.address());
            long value = limit.bytes().getLong(Rlimit.RLIM_CUR);
            return value < 0 ? UNLIMITED : value;
        }
    }
}
