package io.rdmasock.core.link.shm;

import io.rdmasock.bindings.libc.UnixConnection;
import io.rdmasock.core.common.LinkKind;
import io.rdmasock.core.link.Channel;
import io.rdmasock.core.link.LinkInfo;
import io.rdmasock.core.wire.AddressPair;
import io.rdmasock.core.wire.LinkRefusedException;
import java.io.IOException;

/** A shared segment, and the Unix socket on which it was set up. When that reaches its end, the peer has let go. */
public final class ShmChannel implements Channel {
    private static final LinkInfo INFO = new LinkInfo("", 0);

    final Segment segment;
    final UnixConnection socket;

    private final PeerCheck check;

    /** Maps the segment in {@code file}. If this throws, the socket is still the caller's. */
    static ShmChannel open(int file, PeerCheck check, UnixConnection socket) throws IOException, LinkRefusedException {
        Segment segment = Segment.map(file);
        try {
            return new ShmChannel(segment, check, socket);
        } catch (Throwable error) {
            segment.close();
            throw error;
        }
    }

    private ShmChannel(Segment segment, PeerCheck check, UnixConnection socket) {
        this.segment = segment;
        this.socket = socket;
        this.check = check;
    }

    @Override
    public LinkKind kind() {
        return LinkKind.SHM;
    }

    @Override
    public LinkInfo info() {
        return INFO;
    }

    @Override
    public void checkJoin(AddressPair addresses) throws IOException, LinkRefusedException {
        check.make(socket, addresses);
    }

    @Override
    public void close() {
        socket.close();
        segment.close();
    }
}
