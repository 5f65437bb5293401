package io.rdmasock.core.link.shm;

import static io.rdmasock.bindings.libc.LibcConstants.EPOLL_CTL_ADD;
import static io.rdmasock.bindings.libc.LibcConstants.POLLIN;

import com.sun.management.ThreadMXBean;
import io.rdmasock.bindings.libc.Epoll;
import io.rdmasock.bindings.libc.EventFd;
import io.rdmasock.bindings.libc.Memory;
import io.rdmasock.core.link.LinkStream;
import io.rdmasock.core.link.Sleeper;
import io.rdmasock.core.link.Source;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;

/** Uses a JVM's first shm link from its first byte to its close, and prints the heap bytes that each part took. */
final class FirstUse implements Source {
    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    private static final int WRITE_BYTES = 64 << 10;

    private final long[] allocated = new long[6];
    private int readings;
    private int unwritten = WRITE_BYTES;

    public static void main(String[] arguments) throws Exception {
        ShmEnd listener = ShmEnd.open(ShmEnd.HOUR_NANOS);
        new FirstUse().run(listener.peer.stream, listener.stream);
    }

    private void run(LinkStream sender, LinkStream receiver) throws Exception {
        Sleeper sleeper = new Sleeper(POLLIN);
        byte[] oneByte = {1};
        ByteBuffer target = ByteBuffer.allocate(WRITE_BYTES);
        EventFd event = new EventFd();
        Epoll epoll = new Epoll();
        ByteBuffer pages = Memory.reservePages(WRITE_BYTES);
        sender.limitWindow(2 * WRITE_BYTES);
        THREADS.getCurrentThreadAllocatedBytes();
        takeReading();

        receiver.arm(POLLIN, LinkStream.REACTOR, true);
        sleeper.begin(receiver);
        receiver.link.waits.sleep(sleeper, receiver, 1);
        receiver.link.waits.wake(sleeper, receiver);
        sleeper.end();
        sender.tryWrite(oneByte, 0, 1);
        receiver.poll();
        boolean arrived = receiver.read(target) == 1;
        takeReading();

        sender.write(this);
        receiver.poll();
        boolean written = receiver.read(target.clear()) == WRITE_BYTES;
        takeReading();

        event.signal();
        epoll.control(EPOLL_CTL_ADD, event.fd(), POLLIN);
        boolean signalled = epoll.await(60_000) == 1 && epoll.readyFd(0) == event.fd();
        event.clear();
        takeReading();

        Memory.discardPages(pages, 0, WRITE_BYTES);
        takeReading();

        sender.close();
        boolean failed = receiver.failure() != null;
        receiver.close();
        takeReading();

        System.out.println("worked " + (arrived && written && signalled && failed));
        String[] parts = {"eager", "rendezvous", "descriptors", "discard", "close"};
        for (int i = 0; i < parts.length; i++) {
            System.out.println(parts[i] + " " + (allocated[i + 1] - allocated[i]));
        }
    }

    private void takeReading() {
        allocated[readings++] = THREADS.getCurrentThreadAllocatedBytes();
    }

    @Override
    public long remaining() {
        return unwritten;
    }

    @Override
    public void moveTo(ByteBuffer target, int index, int length) {
        target.put(index, (byte) 1);
        unwritten -= length;
    }
}
