package io.rdmasock.core.link.shm;

import static io.rdmasock.bindings.libc.LibcConstants.EPOLL_CTL_ADD;
import static io.rdmasock.bindings.libc.LibcConstants.POLLIN;
import static java.util.Objects.requireNonNull;

import com.sun.management.ThreadMXBean;
import io.rdmasock.bindings.libc.Epoll;
import io.rdmasock.bindings.libc.EventFd;
import io.rdmasock.bindings.libc.Memory;
import io.rdmasock.bindings.libc.PollSet;
import io.rdmasock.core.link.FrameQueue;
import io.rdmasock.core.link.Link;
import io.rdmasock.core.link.LinkLayout;
import io.rdmasock.core.link.Payload;
import io.rdmasock.core.link.RendezvousWriter;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;

/** Uses a JVM's first shm link from its first frame to its close, and prints the heap bytes that each part took. */
final class FirstUse implements Payload {
    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    private static final int WRITE_BYTES = 64 << 10;

    private final long[] allocated = new long[6];
    private int readings;

    public static void main(String[] arguments) throws Exception {
        ShmPair.Outcome accepted = new ShmPair.Outcome();
        try (ShmPair pair = new ShmPair(accepted::accept)) {
            new FirstUse().run(pair.dial().link(), accepted.link());
        }
    }

    private void run(Link sender, Link receiver) throws Exception {
        PollSet poll = new PollSet(1);
        EventFd event = new EventFd();
        Epoll epoll = new Epoll();
        ByteBuffer pages = Memory.reservePages(WRITE_BYTES);
        THREADS.getCurrentThreadAllocatedBytes();

        takeReading();
        receiver.notifier().arm();
        sender.frames().send(0, 1);
        poll.set(0, receiver.notifier().fd(), POLLIN);
        poll.await(60_000);
        boolean woke = poll.ready(0) == POLLIN;
        receiver.notifier().clear();
        boolean arrived = receiver.frames().poll() != FrameQueue.NO_FRAME;
        receiver.frames().release(0);
        takeReading();
        ByteBuffer granted =
                requireNonNull(requireNonNull(receiver.rendezvous()).grant()).memory();
        RendezvousWriter writer = requireNonNull(sender.rendezvous());
        writer.useGrant(0, 0, LinkLayout.SHM.rendezvousBytes());
        writer.copy(0, WRITE_BYTES, this);
        boolean written = granted.get(0) == 1;
        takeReading();
        event.signal();
        epoll.control(EPOLL_CTL_ADD, event.fd(), POLLIN);
        boolean signalled = epoll.await(60_000) == 1 && epoll.readyFd(0) == event.fd();
        event.clear();
        takeReading();
        Memory.discardPages(pages, 0, WRITE_BYTES);
        takeReading();
        sender.close();
        receiver.notifier().clear();
        boolean failed = receiver.notifier().failure() != null;
        receiver.close();
        takeReading();

        System.out.println("worked " + (woke && arrived && written && signalled && failed));
        String[] parts = {"frames", "rendezvous", "descriptors", "discard", "close"};
        for (int i = 0; i < parts.length; i++) {
            System.out.println(parts[i] + " " + (allocated[i + 1] - allocated[i]));
        }
    }

    private void takeReading() {
        allocated[readings++] = THREADS.getCurrentThreadAllocatedBytes();
    }

    @Override
    public void moveTo(ByteBuffer target, int index, int length) {
        target.put(index, (byte) 1);
    }
}
