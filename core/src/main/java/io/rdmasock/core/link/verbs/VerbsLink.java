package io.rdmasock.core.link.verbs;

import io.rdmasock.bindings.libc.NativeException;
import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.LinkKind;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.link.FrameQueue;
import io.rdmasock.core.link.LinkInfo;
import io.rdmasock.core.link.LinkLayout;
import io.rdmasock.core.link.Notifier;
import io.rdmasock.core.link.QueuePair;
import io.rdmasock.core.link.RendezvousWriter;
import io.rdmasock.core.wire.LinkRefusedException;
import io.rdmasock.core.wire.Window;

/** A link on a reliable-connected queue pair. The reactor opens it, and destroys it shortly after it is closed. */
final class VerbsLink extends ClosingLinks.Entry implements QueuePair {
    private final CmId id;
    private final LinkPath path;
    private final String port;
    private final QueuePairResources queues;
    private final WorkRequests requests;
    private final VerbsFrameQueue frames;
    private final VerbsRendezvousWriter rendezvous;
    private final VerbsNotifier notifier;

    /** Owned by the reactor. */
    private boolean isReleased;

    /** If this throws, the id is still the caller's. Otherwise the link destroys it, after {@link #close} or {@link #abandon}. */
    static VerbsLink open(CmId id, QueuePairResources queues, LinkPath path) throws LinkRefusedException {
        WorkRequests requests = null;
        VerbsLink link = null;
        try {
            requests = new WorkRequests(queues);
            link = new VerbsLink(id, path, queues, requests);
            return link;
        } catch (NativeException e) {
            throw Verbs.refusal(e);
        } finally {
            if (link == null && requests != null) {
                requests.free();
            }
        }
    }

    private VerbsLink(CmId id, LinkPath path, QueuePairResources queues, WorkRequests requests)
            throws NativeException, LinkRefusedException {
        this.id = id;
        this.path = path;
        this.queues = queues;
        this.requests = requests;
        port = id.port().toString();
        frames = new VerbsFrameQueue(queues, requests, id.isOnIwarp(), id.isRequest);
        rendezvous = new VerbsRendezvousWriter(queues, frames, requests);
        notifier = new VerbsNotifier(queues, requests);
        warmUp();
        queues.device.add(notifier);
    }

    /**
     * Makes the data path's native calls once, because the JVM allocates when it first links one. Posting a send takes
     * the route that posting the receives has taken. Arming costs one needless wake-up at most.
     */
    private void warmUp() {
        notifier.arm();
        requests.reap();
        notifier.clear();
        id.verbs.ibv().ibv_ack_cq_events(queues.cq, 0);
    }

    /** The largest window that the link can use. */
    Window window() {
        return queues.window;
    }

    /** To be called once, during the handshake. */
    void useWindow(Window agreed) {
        frames.grow(LinkLayout.ofRdma(agreed));
    }

    void greet() {
        frames.greet();
    }

    /** Makes the stream leave this link. For the reactor. */
    void end(FallbackCause why) {
        notifier.fail(why);
    }

    /** From here on the link gets its id's events. */
    void takeOverId() {
        id.onEvent(notifier);
        queues.connected();
    }

    /** In place of {@link #close}, for a handshake that has failed. */
    void abandon() {
        id.onEvent(null);
        id.verbs.closingLinks().add(this);
    }

    @Override
    public LinkKind kind() {
        return LinkKind.RDMA;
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
        return new LinkInfo(port, queues.pool.leasedBytes());
    }

    @Override
    public String rail() {
        return path.railName;
    }

    @Override
    public boolean hasOtherRails() {
        return path.hasOtherRails();
    }

    @Override
    public void ending(Reason why) {
        path.ended(why);
    }

    @Override
    public void review() {
        rendezvous.registrations.review(rendezvous.isMemoryShort());
    }

    /** The queue pair lingers, but the application may change its buffers as soon as this returns. */
    @Override
    public void close() {
        requests.stopPolling();
        if (!requests.hasAwaitedSendCompleted()) {
            queues.stop();
        }
        rendezvous.registrations.close();
        path.ended(null);
        id.verbs.closingLinks().add(this);
    }

    @Override
    boolean freeBuffers() {
        queues.disconnect();
        return queues.giveBackQuota();
    }

    @Override
    void destroy() {
        if (!isReleased) {
            queues.device.remove(notifier);
            queues.disconnect();
            isReleased = true;
            requests.free();
        }
        id.destroy();
    }
}
