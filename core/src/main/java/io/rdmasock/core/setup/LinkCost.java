package io.rdmasock.core.setup;

import io.rdmasock.core.common.LinkKind;
import io.rdmasock.core.config.Via;
import io.rdmasock.core.metrics.Traffic;
import java.net.InetSocketAddress;

/**
 * What a link costs, and what traffic saves on one. Both are counted as <i>work</i>: the bytes that TCP would carry in
 * the same CPU time. docs/performance.md has the figures.
 */
final class LinkCost {
    /** A small read or write on TCP. */
    static final long CALL = 64 << 10;

    /** Opening and closing a link through shared memory, and the first touch of its pages. */
    private static final long SHM_LINK = 128 * CALL;

    /** Joining a shared link of either kind. Nearly all of it is the two moves and their thread wake-ups. */
    static final long SUBLINK = 112 * CALL;

    /** A queue pair, its registrations and the connection manager's handshake. An estimate. */
    private static final long RDMA_LINK = 4 * SHM_LINK;

    private LinkCost() {}

    static long ofCall(long bytes) {
        return Math.max(CALL, bytes);
    }

    static long of(Traffic carried) {
        return Math.max(CALL * carried.calls, carried.total());
    }

    /** It does not look the local address up, so a server at another of this host's addresses counts as remote. */
    static long ofLinkTo(InetSocketAddress server, Via via) {
        return via.linkFor(server.getAddress().isLoopbackAddress()) == LinkKind.RDMA ? RDMA_LINK : SHM_LINK;
    }
}
