package io.rdmasock.bindings.libc;

import io.rdmasock.bindings.libc.LibcStructs.PollFd;

/** The arguments of a poll call, for one thread at a time. Its methods allocate nothing on the heap. */
public final class PollSet implements AutoCloseable {

    private final NativeBuffer entries;
    private final int size;

    public PollSet(int size) {
        this.size = size;
        entries = new NativeBuffer(size * PollFd.SIZE);
    }

    /** An entry with no events is left out, so that not even a hang-up ends the wait. */
    public void set(int index, int fd, int events) {
        int at = index * PollFd.SIZE;
        entries.bytes()
                .putInt(at + PollFd.FD, events == 0 ? -1 : fd)
                .putShort(at + PollFd.EVENTS, (short) events)
                .putShort(at + PollFd.REVENTS, (short) 0);
    }

    public void await(int timeoutMillis) {
        LibC.C.poll(entries.address(), size, timeoutMillis);
    }

    public int ready(int index) {
        return entries.bytes().getShort(index * PollFd.SIZE + PollFd.REVENTS);
    }

    @Override
    public void close() {
        entries.close();
    }
}
