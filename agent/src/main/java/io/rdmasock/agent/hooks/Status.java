package io.rdmasock.agent.hooks;

/** What the JDK's I/O calls return in place of a count. */
final class Status {
    static final int END_OF_STREAM = -1;
    static final int WOULD_BLOCK = -2;
    static final int INTERRUPTED = -3;

    private Status() {}
}
