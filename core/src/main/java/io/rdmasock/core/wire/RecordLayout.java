package io.rdmasock.core.wire;

/**
 * A record on a shared link. The payload of each DATA frame there is a series of whole records.
 *
 * <pre>
 * little-endian:  | kind u8 | pad u8 | sublink u16 | length u32 | body |
 * </pre>
 */
public final class RecordLayout {
    public static final int KIND = 0;
    public static final int SUBLINK = 2;
    public static final int LENGTH = 4;
    public static final int BODY = 8;

    /** The body is one frame of the sublink. */
    public static final byte FRAME = 1;

    /** The body is an {@link Offer}. Only the connector sends this. */
    public static final byte JOIN = 2;

    /** The body is an {@link Answer}, or a refusal. Only the listener sends this. */
    public static final byte ANSWER = 3;

    /** The sender's last record for the sublink. It has no body. */
    public static final byte CLOSE = 4;

    public static final int MAX_SUBLINKS = 4096;
    public static final int MAX_UNANSWERED_JOINS = 64;

    /** The longest body of a JOIN or an ANSWER. */
    public static final int MAX_HANDSHAKE_BYTES = 56;

    private RecordLayout() {}
}
