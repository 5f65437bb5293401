package io.rdmasock.core.link.shm;

import io.rdmasock.bindings.libc.UnixConnection;
import io.rdmasock.core.common.LinkKind;
import io.rdmasock.core.common.Quota;
import io.rdmasock.core.link.FrameQueue;
import io.rdmasock.core.link.Link;
import io.rdmasock.core.link.LinkInfo;
import io.rdmasock.core.link.LinkLayout;
import io.rdmasock.core.link.Notifier;
import io.rdmasock.core.link.RendezvousWriter;
import io.rdmasock.core.wire.AddressPair;
import io.rdmasock.core.wire.LinkRefusedException;
import java.io.IOException;

/** A link through shared memory. It owns a segment, and the Unix socket that carries wake-ups. */
final class ShmLink implements Link {
    private static final LinkInfo INFO = new LinkInfo("", 0);

    private final Segment segment;
    private final PeerCheck check;
    private final UnixConnection socket;
    private final ShmFrameQueue frames;
    private final ShmNotifier notifier;
    private final ShmRendezvousWriter rendezvous;

    /** Maps the segment in {@code file}. If this throws, the socket is still the caller's. */
    static ShmLink open(int file, PeerCheck check, boolean isShared, UnixConnection socket, Quota rendezvousQuota)
            throws IOException, LinkRefusedException {
        Segment segment = Segment.map(file);
        try {
            return new ShmLink(segment, check, isShared, socket, rendezvousQuota);
        } catch (Throwable error) {
            segment.close();
            throw error;
        }
    }

    private ShmLink(Segment segment, PeerCheck check, boolean isShared, UnixConnection socket, Quota rendezvousQuota) {
        this.segment = segment;
        this.socket = socket;
        this.check = check;
        boolean isConnector = check.isMadeByConnector();
        Segment.Half own = segment.half(isConnector);
        Segment.Half peer = segment.half(!isConnector);
        WakeupFlags wakeupFlags = new WakeupFlags(own.armed(), peer.armed(), socket::signal);
        frames = isShared
                ? new ShmFrameQueue(LinkLayout.SHARED_SHM, own.rendezvous(), peer.rendezvous(), wakeupFlags)
                : new ShmFrameQueue(LinkLayout.SHM, own.slots(), peer.slots(), wakeupFlags);
        notifier = new ShmNotifier(socket, wakeupFlags);
        // Made last, because it holds native memory that a later error would leak.
        rendezvous = new ShmRendezvousWriter(own.rendezvous(), peer.rendezvous(), rendezvousQuota);
    }

    @Override
    public LinkKind kind() {
        return LinkKind.SHM;
    }

    @Override
    public FrameQueue frames() {
        return frames;
    }

    @Override
    public RendezvousWriter rendezvous() {
        return rendezvous;
    }

    @Override
    public Notifier notifier() {
        return notifier;
    }

    @Override
    public LinkInfo info() {
        return INFO;
    }

    @Override
    public void checkJoin(AddressPair addresses) throws IOException, LinkRefusedException {
        check.make(socket, addresses);
    }

    @Override
    public void close() {
        socket.close();
        releaseMemory();
    }

    /** Leaves the socket open, so that a set-up that fails can still send its refusal. */
    void releaseMemory() {
        rendezvous.close();
        segment.close();
    }
}
