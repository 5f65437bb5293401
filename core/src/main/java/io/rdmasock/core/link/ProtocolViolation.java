package io.rdmasock.core.link;

/** The peer sent a frame that the protocol does not allow. */
public final class ProtocolViolation extends Exception {
    public ProtocolViolation(String what) {
        super(what, null, false, false);
    }
}
