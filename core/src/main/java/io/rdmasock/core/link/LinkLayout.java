package io.rdmasock.core.link;

import io.rdmasock.core.wire.Window;

/**
 * The sizes of one direction of a queue pair. Both ends must agree on them.
 *
 * @param slots how many frames can be stored; a power of two
 * @param slotBytes the distance between slots
 * @param rendezvousBytes the size of the rendezvous buffer
 * @param chunkBytes the most that one rendezvous write carries, so that copy, wire and copy overlap
 * @param pageBytes the alignment of large writes in the rendezvous buffer
 */
public record LinkLayout(int slots, int slotBytes, int rendezvousBytes, int chunkBytes, int pageBytes) {
    /** The start of each slot belongs to the link, and the frame follows. */
    public static final int SLOT_LEAD = 4;

    private static final int RDMA_SLOT_BYTES = 33 * 64;

    public static final LinkLayout RDMA = ofRdma(Window.SMALLEST);

    private static final int HUGE_PAGE_BYTES = 2 << 20;

    /** A window is sized for at least this round trip, since queues in the fabric add to the shortest one. */
    private static final long MIN_ROUND_TRIP_NANOS = 50_000;

    /** The slots suffice for a stream of writes of this size. Smaller writes are bound by the CPU. */
    private static final int SMALL_WRITE_BYTES = 16 << 10;

    public static LinkLayout ofRdma(Window window) {
        return new LinkLayout(window.slots(), RDMA_SLOT_BYTES, window.rendezvousBytes(), 128 << 10, 4096);
    }

    /** The window that lets one stream fill an RDMA port. */
    public static Window windowFor(double gigabits, long roundTripNanos) {
        long inFlight = (long) (gigabits / Byte.SIZE * Math.max(roundTripNanos, MIN_ROUND_TRIP_NANOS));
        // A chunk is in each end's copy and one is being sent. Credits return a quarter of the slots or an eighth of
        // the buffer at a time, and an eighth of the slots may be idle.
        long bytes = (inFlight + 3L * RDMA.chunkBytes) * 8 / 7;
        // A buffer that has to be larger than the smallest fills a huge page, and takes one entry of a card's cache.
        return Window.within(
                inFlight / SMALL_WRITE_BYTES * 8 / 5,
                bytes > RDMA.rendezvousBytes ? Math.max(bytes, HUGE_PAGE_BYTES) : bytes);
    }

    /** So many released slots may wait to be given to the device together. The peer gets no credits for them. */
    public int idleSlots() {
        return slots / 8;
    }

    /** How many frames can be outstanding. */
    public int credits() {
        return slots - idleSlots();
    }

    /** The size of a rendezvous buffer that is granted when memory is scarce. */
    public int smallRendezvousBytes() {
        return rendezvousBytes / 8;
    }

    /** The least of a rendezvous buffer that a sender uses before it starts over. */
    public int hotRendezvousBytes() {
        return 4 * chunkBytes;
    }

    public int slotAreaBytes() {
        return slots * slotBytes;
    }

    public int frameIndex(int slot) {
        return slot * slotBytes + SLOT_LEAD;
    }

    public int maxFrameBytes() {
        return slotBytes - SLOT_LEAD;
    }
}
