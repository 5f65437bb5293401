package io.rdmasock.core.wire;

import java.util.Arrays;

/**
 * The sizes of each direction of an RDMA link. The connector proposes them behind its offer, and the listener names the
 * same or smaller ones behind its answer.
 *
 * <pre>
 * | log2 of the slots u8 | rendezvous buffer in units of 128 KiB u8 |
 * </pre>
 *
 * Release 0.1.0 ignores these bytes and sends none, or zeros as padding. Both mean {@link #SMALLEST}.
 */
public record Window(int slots, int rendezvousBytes) {
    public static final int UNIT_BYTES = 128 << 10;
    public static final Window SMALLEST = new Window(64, 8 * UNIT_BYTES);

    /** All that such a link holds still fits one replay; see {@link Resume#MAX_REPLAY_BYTES}. */
    public static final Window LARGEST = new Window(256, 26 * UNIT_BYTES);

    private static final int BYTES = 2;

    /** Reads the sizes that follow a message of this length. Those beyond this release's range are brought into it. */
    public static Window after(byte[] message, int length) {
        if (message.length < length + BYTES) {
            return SMALLEST;
        }
        int shift = Math.min(Byte.toUnsignedInt(message[length]), Short.SIZE);
        return within(1L << shift, (long) Byte.toUnsignedInt(message[length + 1]) * UNIT_BYTES);
    }

    /** The smallest window that has at least these sizes, or as near to them as the range allows. */
    public static Window within(long slots, long rendezvousBytes) {
        int fitting = (int) Math.max(SMALLEST.slots, Math.min(slots, LARGEST.slots));
        long bytes = Math.max(SMALLEST.rendezvousBytes, Math.min(rendezvousBytes, LARGEST.rendezvousBytes));
        return new Window(
                Integer.highestOneBit(2 * fitting - 1), (int) (bytes + UNIT_BYTES - 1) / UNIT_BYTES * UNIT_BYTES);
    }

    public byte[] appendTo(byte[] message) {
        byte[] longer = Arrays.copyOf(message, message.length + BYTES);
        longer[message.length] = (byte) Integer.numberOfTrailingZeros(slots);
        longer[message.length + 1] = (byte) (rendezvousBytes / UNIT_BYTES);
        return longer;
    }

    public boolean fitsInto(Window other) {
        return slots <= other.slots && rendezvousBytes <= other.rendezvousBytes;
    }
}
