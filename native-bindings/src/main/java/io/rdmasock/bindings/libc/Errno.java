package io.rdmasock.bindings.libc;

import com.kenai.jffi.LastError;

/** The error of this thread's last native call. */
public final class Errno {
    private Errno() {}

    /** Allocates nothing, once any thread has called it. */
    public static int last() {
        return LastError.getInstance().get();
    }

    /** A call's result, with -1 turned into the negated errno. */
    public static int orNegated(long result) {
        return result < 0 ? -last() : (int) result;
    }

    public static String text(int errno) {
        return Memory.text(LibC.C.strerror(errno));
    }

    /** As in "No such device (ENODEV)". */
    public static String describe(int errno) {
        // Not the table that jnr picks for the platform, which takes long to load. These numbers hold on AArch64 too.
        for (jnr.constants.platform.linux.Errno known : jnr.constants.platform.linux.Errno.values()) {
            if (known.intValue() == errno) {
                return text(errno) + " (" + known.name() + ")";
            }
        }
        return text(errno);
    }

    /** Passes on the result of a call that fails with -1. */
    public static int check(String function, long result) throws NativeException {
        if (result < 0) {
            throw new NativeException(function, last());
        }
        return (int) result;
    }

    /** Passes on the result of a call that fails with a null pointer. */
    public static long checkPointer(String function, long result) throws NativeException {
        if (result == 0) {
            throw new NativeException(function, last());
        }
        return result;
    }
}
