package io.rdmasock.agent.socket;

/** What the JDK's I/O calls return in place of a count. */
public final class Status {
    public static final int END_OF_STREAM = -1;
    public static final int WOULD_BLOCK = -2;
    public static final int INTERRUPTED = -3;

    private Status() {}
}
