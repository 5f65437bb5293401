package io.rdmasock.core.link;

/**
 * A reliable, ordered channel that carries frames and rendezvous writes, and knows nothing of what they mean.
 *
 * <p>No method of a queue pair or of its parts blocks. None needs the heap, except {@link #info}: where it registers
 * memory or describes a failure, it goes without if the heap is full. One that breaks sends nothing from then on, and
 * says why in {@link Notifier#failure}. Its buffers stay valid until {@link #close}.
 *
 * <p>The monitor of the {@link Link} that runs on it guards the queue pair and its parts, except
 * for {@link FrameQueue#tryFetch}.
 */
public interface QueuePair extends Channel {
    FrameQueue frames();

    RendezvousWriter rendezvous();

    Notifier notifier();

    /** Is called a few times a second, so that memory which is not in use can be given back. */
    default void review() {}
}
