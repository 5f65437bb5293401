package io.rdmasock.core.protocol;

/** The peer sent a frame that the protocol does not allow. */
final class ProtocolViolation extends Exception {
    ProtocolViolation(String what) {
        super(what, null, false, false);
    }
}
