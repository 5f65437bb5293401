package sun.nio.ch;

import java.io.IOException;
import java.util.Objects;
import jdk.internal.misc.Unsafe;

/** Lends the agent the JDK's epoll and eventfd calls, so that selectors work before its own native code has loaded. */
public final class RdmaSockEpoll {
    private static final Unsafe UNSAFE = Unsafe.getUnsafe();
    /** An epoll_event ends in eight bytes of data, and what comes between them and the events depends on the CPU. */
    private static final long DATA_OFFSET = EPoll.getEvent(0, 1) - Long.BYTES;

    private RdmaSockEpoll() {}

    /** Returns 0 or an errno. */
    public static int control(int epfd, int operation, int fd, int events) {
        return EPoll.ctl(epfd, operation, fd, events);
    }

    public static int await(int epfd, long array, int capacity, int timeoutMillis) throws IOException {
        return EPoll.wait(epfd, array, capacity, timeoutMillis);
    }

    public static int descriptorAt(long array, int index) {
        return EPoll.getDescriptor(EPoll.getEvent(array, index));
    }

    public static int eventsAt(long array, int index) {
        return EPoll.getEvents(EPoll.getEvent(array, index));
    }

    public static void put(long array, int capacity, int index, int fd, int events) {
        long entry = EPoll.getEvent(array, Objects.checkIndex(index, capacity));
        UNSAFE.putInt(entry, events);
        UNSAFE.putInt(entry + DATA_OFFSET, fd);
    }

    /** A non-blocking eventfd. */
    public static final class Signal {
        private final EventFD eventFd = new EventFD();

        public Signal() throws IOException {
            IOUtil.configureBlocking(IOUtil.newFD(fd()), false);
            // The first call of a native method allocates, which must not be left to a wake-up.
            set();
            reset();
        }

        public int fd() {
            return eventFd.efd();
        }

        public void set() throws IOException {
            eventFd.set();
        }

        public void reset() throws IOException {
            eventFd.reset();
        }

        public void close() throws IOException {
            eventFd.close();
        }
    }
}
