package io.rdmasock.core.protocol;

/** The bits in which a stream tells its holder what the application can do, and what it needs watched. */
public final class StreamFlags {
    /** A read or a write would not block. These have the values of POLLIN and POLLOUT. */
    public static final int READABLE = 1;

    public static final int WRITABLE = 4;
    public static final int READY = READABLE | WRITABLE;

    /** No more bytes will arrive than a read finds now. It has the value of POLLRDHUP. */
    public static final int READ_HANG_UP = 0x2000;

    /** What holds for a connection that is over. */
    public static final int ALL_EVENTS = READY | READ_HANG_UP;

    private static final int PLAIN_SHIFT = 4;
    private static final int AGENT_SHIFT = 8;

    /** Whether a read or a write would block is for the kernel to say. */
    public static final int PLAIN_READ = READABLE << PLAIN_SHIFT;

    public static final int PLAIN_WRITE = WRITABLE << PLAIN_SHIFT;

    /** All the flags of a stream that is nothing but TCP. */
    public static final int PLAIN = PLAIN_READ | PLAIN_WRITE;

    /** The stream must be served when TCP is readable or writable, whatever the application does. */
    public static final int NEEDS_TCP_READ = READABLE << AGENT_SHIFT;

    public static final int NEEDS_TCP_WRITE = WRITABLE << AGENT_SHIFT;

    /** The stream has a link, whether or not a direction has moved onto it. */
    public static final int LINKED = 1 << 16;

    /** The agent expects bytes on TCP at any moment, so a thread that polls the link should poll for those too. */
    public static final int EXPECTS_TCP = 1 << 14;

    /** Calls may take the {@link FastPath}. */
    public static final int FAST_PATH = 1 << 15;

    /** The agent holds unread bytes, and all that follows them is on TCP. */
    public static final int READ_AHEAD_OF_TCP = 1 << 17;

    private StreamFlags() {}

    /** The poll events for which the TCP socket's answer is the application's. */
    public static int plainEvents(int flags) {
        int hangUp = (flags & (PLAIN_READ | READ_AHEAD_OF_TCP)) != 0 ? READ_HANG_UP : 0;
        return (flags >> PLAIN_SHIFT & READY) | hangUp;
    }

    /** Whether this poll event is the kernel's to report. */
    public static boolean isKernels(int flags, int event) {
        return (plainEvents(flags) & event) != 0;
    }

    /** The poll events on the TCP socket for which the stream must be served. */
    public static int neededEvents(int flags) {
        return flags >> AGENT_SHIFT & READY;
    }
}
