package io.rdmasock.core.link;

/**
 * What a TCP connection tells of the way to its peer.
 *
 * @param tos the type-of-service byte that the application set, or 0
 * @param roundTripNanos the shortest round trip so far, or 0 if it is unknown
 */
public record TcpPath(int tos, long roundTripNanos) {
    public static final TcpPath UNKNOWN = new TcpPath(0, 0);
}
