package io.rdmasock.core.wire;

import org.jspecify.annotations.Nullable;

/** The kinds of frame, with the words of each control frame's body. */
public enum FrameType {
    DATA(1),
    WROTE(2),
    /** Carries nothing but its header's counts. */
    ACK(3),
    /** The timestamp in the SYN, or -1. The listener's application has accepted the connection. */
    READY(4),
    /** Move, TCP offset. */
    MARK(5),
    /** Move, the receiver's nonce. */
    ARMED(6),
    /** Move. */
    DECLINE(7),
    /** Move. */
    ABORT(8),
    /** Move, the sender's nonce. */
    GO(9),
    /** 1 if the sender can afford only a small one. Asks for a rendezvous buffer. */
    ASK(10),
    /** Address, key, length. A length of 0 says that there is no memory for now. */
    GRANT(11),
    /** The client's port, and 1 for {@code mode=require}. The connector's first frame of a stream. */
    JOIN(12),
    /** 0, 0, and all that the sender has written. It has shut its output down. */
    LEFT(13),
    /** Reason, 1 if the application has closed, and all that the sender has written. It is leaving the link. */
    BYE(14),
    /** The sender gives the rendezvous buffer back. */
    RELEASE(15),
    /** 1 if the listener's application has accepted the connection. The answer to JOIN, unless that is BYE. */
    JOINED(16),
    /** Asks for an ACK as soon as all earlier frames are free. */
    ACK_WHEN_READ(17),
    /** Asks for a PONG, and for nothing else. */
    PING(18),
    PONG(19),
    /** A TCP offset. Asks for COUNTED, once the stream has reached it. */
    COUNT(20),
    /** The bytes that have arrived on TCP, and how many of the last of them are at hand as a sample. */
    COUNTED(21),
    /** The odds against the cuts so far, or 0 if the round was void; and the bytes of the sample that count. */
    COMPARED(22),
    /** Asks the listener to cut its writes. */
    CUT(23),
    /** The digest of the samples; from the connector, only its first 16 bits. */
    DIGEST(24),
    /** The sender's last frame of a stream. */
    CLOSE(25),
    /** The sender is short of memory, and wants its rendezvous buffer back once that rests. */
    RECALL(26),
    /** The payload of several streams. */
    BATCH(27);

    private static final FrameType[] IN_ORDER = values();

    public final byte code;

    FrameType(int code) {
        this.code = (byte) code;
    }

    public static @Nullable FrameType of(byte code) {
        return code >= 1 && code <= IN_ORDER.length ? IN_ORDER[code - 1] : null;
    }
}
