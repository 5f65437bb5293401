package io.rdmasock.core.common;

import java.io.IOException;

/**
 * Code that runs under a connection's lock. A step captures nothing and gets its data as arguments. So it can be a
 * constant, and taking the lock allocates nothing.
 */
@FunctionalInterface
public interface Step<T, A> {
    long run(T target, A argument, long number) throws IOException;

    /** The argument of a step that needs none. */
    enum None {
        NONE
    }
}
