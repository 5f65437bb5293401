package io.rdmasock.core.wire;

import io.rdmasock.core.common.Reason;
import java.nio.ByteBuffer;

/**
 * The listener's acceptance of an offer. Its refusal is decoded as a {@link LinkRefusedException}.
 *
 * <pre>
 * big-endian, accepted:  | "RSOK" | version u8 | 1 ready, 2 pending u8 | features u16 |
 *             refused:   | "RSOK" | version u8 | 0 u8                  | reason u8 | pad u8 |
 * </pre>
 *
 * @param ready false if the application has not accepted the connection yet; a READY frame will say when it has
 * @param features what the link may use
 */
public record Answer(boolean ready, Features features) {
    public static final int BYTES = 8;

    private static final int VERDICT = 5;
    private static final int REASON = 6;
    private static final int FEATURES = 6;

    private static final byte REFUSED = 0;
    private static final byte READY = 1;
    private static final byte PENDING = 2;

    /** Accepts those of the offered features that the listener supports. */
    public static Answer to(Offer offer, boolean ready, Features supported) {
        return new Answer(ready, offer.features().commonWith(supported));
    }

    public byte[] encode() {
        byte[] bytes = withVerdict(ready ? READY : PENDING);
        features.write(ByteBuffer.wrap(bytes), FEATURES);
        return bytes;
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
        byte verdict = bytes.get(VERDICT);
        if (verdict == READY || verdict == PENDING) {
            return new Answer(verdict == READY, Features.read(bytes, FEATURES));
        }
        throw new LinkRefusedException(Reason.ofNumber(bytes.get(REASON), Reason.SETUP_FAILED), "says the listener");
    }
}
