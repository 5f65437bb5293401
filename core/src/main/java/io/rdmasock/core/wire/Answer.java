package io.rdmasock.core.wire;

import io.rdmasock.core.common.Reason;
import java.nio.ByteBuffer;

/**
 * The listener's acceptance of an offer. Its refusal is decoded as a {@link LinkRefusedException}.
 *
 * <pre>
 * accepted:  | "RSOK" | version u8 | 1, plus 4 if shared u8 | window u16 |
 * refused:   | "RSOK" | version u8 | 0 u8                   | reason u8 | pad u8 |
 * </pre>
 *
 * Only RDMA has a {@link Window}.
 *
 * @param shared whether the link may carry more than one stream
 */
public record Answer(boolean shared) {
    public static final int BYTES = 8;

    private static final int VERDICT = 5;
    private static final int REASON = 6;

    private static final byte REFUSED = 0;
    private static final byte ACCEPTED = 1;
    private static final byte SHARED = 4;

    public byte[] encode() {
        return withVerdict((byte) (ACCEPTED | (shared ? SHARED : 0)));
    }

    public static byte[] refuse(Reason reason) {
        byte[] bytes = withVerdict(REFUSED);
        bytes[REASON] = (byte) reason.number();
        return bytes;
    }

    private static byte[] withVerdict(byte verdict) {
        return ByteBuffer.allocate(BYTES)
                .putInt(0, Offer.MAGIC)
                .put(Offer.VERSION, (byte) Offer.WIRE_VERSION)
                .put(VERDICT, verdict)
                .array();
    }

    public static Answer decode(byte[] encoded) throws LinkRefusedException {
        ByteBuffer bytes = Offer.checked(encoded, BYTES);
        int verdict = bytes.get(VERDICT) & ~SHARED;
        if (verdict == ACCEPTED) {
            return new Answer((bytes.get(VERDICT) & SHARED) != 0);
        }
        throw new LinkRefusedException(Reason.ofNumber(bytes.get(REASON), Reason.SETUP_FAILED), "says the listener");
    }
}
