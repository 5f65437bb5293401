package io.rdmasock.core.link.pipe;

import io.rdmasock.core.link.Link;
import io.rdmasock.core.link.LinkStream;

/**
 * The memory that the two ends of a link share. Each part exists once for each end, the connector's first. Pages take
 * memory only once they are written.
 *
 * <pre>
 * segment:  | ready maps | block tables | slots, two for each stream | blocks |
 *
 * slot:     | consumed u64 | controls taken u32 | pad |                            128 bytes that the peer rarely reads
 *           | 16 control frames: type u64, three words u64 |
 *           | written u64 | rendezvous u64 | restart offset u64 | restart block u32 | block after home u32 |
 *           | controls sent u31, closed u1 | wants bytes u32 | wants room u32 | pad u32 |
 *           | consumed as of the last write u64 | pad |                             one line that it polls
 *           | home block |
 *
 * table:    | the block that follows each block u32 |
 * </pre>
 *
 * An end writes only its own slots, table and blocks, except that it clears the peer's two wishes. All words are
 * little-endian. Block 0 stands for the home block.
 */
public record PipeLayout(int streams, int homeBytes, int blocks, int blockBytes) {
    /** Both slots of a stream fill one page. There is a block for each stream, and as many again. */
    public static final PipeLayout SHM = new PipeLayout(Link.MAX_STREAMS, 1344, 2 * Link.MAX_STREAMS, 64 << 10);

    static final int HOME = 0;

    static final int CONSUMED = 0;
    static final int CONTROLS_TAKEN = 8;
    static final int CONTROLS = 128;
    static final int CONTROL_BYTES = 32;
    static final int WRITTEN = CONTROLS + LinkStream.MAX_CONTROLS * CONTROL_BYTES;
    static final int RENDEZVOUS = WRITTEN + 8;
    static final int RESTART_OFFSET = WRITTEN + 16;
    static final int RESTART_BLOCK = WRITTEN + 24;
    static final int AFTER_HOME = WRITTEN + 28;
    static final int CONTROLS_SENT = WRITTEN + 32;
    static final int WANTS_BYTES = WRITTEN + 36;
    static final int WANTS_ROOM = WRITTEN + 40;
    static final int CONSUMED_AT_WRITE = WRITTEN + 48;

    /** CPUs fetch aligned pairs of cache lines, so a short message at its front arrives together with its count. */
    static final int HOME_BLOCK = WRITTEN + 64;

    /** The bit of {@link #CONTROLS_SENT} that an end sets last of all. */
    static final int CLOSED = 1 << 31;

    private static final int MAPS_BYTES = ReadyMap.BELLS * ReadyMap.BYTES;

    int readyMap(boolean ofConnector, int bell) {
        return side(ofConnector) * MAPS_BYTES + bell * ReadyMap.BYTES;
    }

    /** Where the number of the block that follows this one lies. */
    int successor(boolean ofConnector, int block) {
        return 2 * MAPS_BYTES + (side(ofConnector) * blocks + block - 1) * Integer.BYTES;
    }

    int slot(boolean ofConnector, int stream) {
        return successor(false, blocks + 1) + (2 * stream + side(ofConnector)) * (HOME_BLOCK + homeBytes);
    }

    int block(boolean ofConnector, int block) {
        int first = (slot(true, streams) + blockBytes - 1) & -blockBytes;
        return first + (side(ofConnector) * blocks + block - 1) * blockBytes;
    }

    public int bytes() {
        return block(false, blocks + 1);
    }

    private static int side(boolean ofConnector) {
        return ofConnector ? 0 : 1;
    }
}
