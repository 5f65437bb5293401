package io.rdmasock.core.link.verbs;

import io.rdmasock.bindings.libc.NativeBuffer;
import io.rdmasock.bindings.libc.NativeException;
import io.rdmasock.bindings.verbs.LibIbverbs;
import io.rdmasock.bindings.verbs.VerbsStructs.IbvPortAttr;
import java.nio.ByteBuffer;

/** What the verbs library says of a port. */
record PortState(PortMtu mtu, double gigabits) {
    /** Room for any version's {@code ibv_port_attr}. */
    private static final int ATTRIBUTE_BYTES = 256;

    // Both fields have one bit set, and these are by that bit's number.
    private static final int[] LANES = {1, 4, 8, 12, 2};
    private static final double[] LANE_GIGABITS = {2.5, 5, 10, 10, 14, 25, 50, 100};

    static PortState of(LibIbverbs ibv, long context, int port) throws NativeException {
        try (NativeBuffer out = new NativeBuffer(ATTRIBUTE_BYTES)) {
            int errno = ibv.ibv_query_port(context, (byte) port, out.address());
            if (errno != 0) {
                throw new NativeException("ibv_query_port", errno);
            }
            ByteBuffer fields = out.bytes();
            int width = Integer.numberOfTrailingZeros(fields.get(IbvPortAttr.ACTIVE_WIDTH));
            int speed = Integer.numberOfTrailingZeros(fields.get(IbvPortAttr.ACTIVE_SPEED));
            return new PortState(
                    new PortMtu(
                            mtuBytes(fields.getInt(IbvPortAttr.ACTIVE_MTU)),
                            mtuBytes(fields.getInt(IbvPortAttr.MAX_MTU))),
                    width < LANES.length && speed < LANE_GIGABITS.length ? LANES[width] * LANE_GIGABITS[speed] : 0);
        }
    }

    /** IBV_MTU_256 is 1, and each next value doubles it. */
    static int mtuBytes(int code) {
        return 128 << code;
    }
}
