package io.rdmasock.core.handshake;

import io.rdmasock.core.stats.Reason;
import java.nio.ByteBuffer;

/**
 * The listener's yes to an offer. Its no, a {@link Refusal}, has the same layout.
 *
 * <pre>
 * | "RSOK" | version u8 | 0 refuse, 1 ready, 2 pending u8 | reason u8 | pad u8 |
 * </pre>
 */
public enum Answer {
    READY(1),
    /** The application has not accepted the connection yet; a READY frame will say when it has. */
    PENDING(2);

    public static final int BYTES = 8;

    private static final int VERDICT = 5;
    private static final int REASON = 6;
    private static final int REFUSE = 0;

    private final int verdict;

    Answer(int verdict) {
        this.verdict = verdict;
    }

    public byte[] encode() {
        return encode(verdict, 0);
    }

    public static byte[] refuse(Reason reason) {
        return encode(REFUSE, reason.number());
    }

    private static byte[] encode(int verdict, int reason) {
        return ByteBuffer.allocate(BYTES)
                .putInt(0, Offer.MAGIC)
                .put(Offer.VERSION, (byte) Offer.WIRE_VERSION)
                .put(VERDICT, (byte) verdict)
                .put(REASON, (byte) reason)
                .array();
    }

    public static Answer decode(byte[] encoded) throws Refusal {
        ByteBuffer bytes = Offer.checked(encoded, BYTES);
        for (Answer answer : values()) {
            if (answer.verdict == bytes.get(VERDICT)) {
                return answer;
            }
        }
        throw new Refusal(Reason.ofNumber(bytes.get(REASON), Reason.SETUP_FAILED), "says the listener");
    }
}
