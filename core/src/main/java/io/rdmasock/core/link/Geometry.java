package io.rdmasock.core.link;

/**
 * The sizes of one direction of a link. Both ends must agree on them, so they are part of the wire version.
 *
 * @param slots how many frames can be outstanding; a power of two
 * @param slotBytes the distance between slots
 * @param bulkBytes the size of the rendezvous buffer
 * @param chunkBytes the most that one rendezvous write carries, so that copy, wire and copy overlap
 * @param pageBytes the alignment of large writes in the rendezvous buffer
 */
public record Geometry(int slots, int slotBytes, int bulkBytes, int chunkBytes, int pageBytes) {
    /** The start of each slot belongs to the link, and the frame follows. */
    public static final int SLOT_LEAD = 4;

    /** A slot is a pair of cache lines, which CPUs fetch together; with longer slots a stream of small writes is slower. */
    public static final Geometry SHM = new Geometry(1024, 128, 2 << 20, 128 << 10, 4096);

    public static final Geometry RDMA = new Geometry(64, 33 * 64, 1 << 20, 128 << 10, 4096);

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
