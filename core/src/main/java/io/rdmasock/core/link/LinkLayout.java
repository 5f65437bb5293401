package io.rdmasock.core.link;

/**
 * The sizes of one direction of a link. Both ends must agree on them, so other sizes would be a negotiated feature.
 *
 * @param slots how many frames can be outstanding; a power of two
 * @param slotBytes the distance between slots
 * @param rendezvousBytes the size of the rendezvous buffer
 * @param chunkBytes the most that one rendezvous write carries, so that copy, wire and copy overlap
 * @param pageBytes the alignment of large writes in the rendezvous buffer
 */
public record LinkLayout(int slots, int slotBytes, int rendezvousBytes, int chunkBytes, int pageBytes) {
    /** The start of each slot belongs to the link, and the frame follows. */
    public static final int SLOT_LEAD = 4;

    /** A slot is two cache lines, which CPUs fetch together. Longer slots make a stream of small writes slower. */
    public static final LinkLayout SHM = new LinkLayout(1024, 128, 2 << 20, 128 << 10, 4096);

    public static final LinkLayout RDMA = new LinkLayout(64, 33 * 64, 1 << 20, 128 << 10, 4096);

    /** The size of a rendezvous buffer that is granted when memory is scarce. */
    public int smallRendezvousBytes() {
        return rendezvousBytes / 8;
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
