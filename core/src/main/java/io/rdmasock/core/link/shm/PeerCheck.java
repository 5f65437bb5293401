package io.rdmasock.core.link.shm;

import io.rdmasock.bindings.libc.TcpOwners;
import io.rdmasock.bindings.libc.UnixConnection;
import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.common.UserIds;
import io.rdmasock.core.wire.AddressPair;
import io.rdmasock.core.wire.LinkRefusedException;
import java.io.IOException;

/** How one end makes sure that a Unix socket's peer may speak for the other end of a TCP connection. */
enum PeerCheck {
    /** Anyone can take an abstract name, so its holder has to be the user who holds the server's end. */
    SERVERS_OWNER,
    CLIENTS_OWNER,
    /** Between containers no end sees the other's socket or user. The folder's permissions say who is trusted. */
    SERVER_IN_FOLDER,
    CLIENT_IN_FOLDER;

    void make(UnixConnection socket, AddressPair addresses) throws IOException, LinkRefusedException {
        if (this == SERVERS_OWNER) {
            int owner = TcpOwners.ofConnection(addresses.server(), addresses.client());
            checkOwner(socket.peerUid(), owner != TcpOwners.NOBODY ? owner : TcpOwners.ofListener(addresses.server()));
        } else if (this == CLIENTS_OWNER) {
            checkOwner(socket.peerUid(), TcpOwners.ofConnection(addresses.client(), addresses.server()));
        } else if (this == CLIENT_IN_FOLDER) {
            // Every container has a loopback of its own. Behind NAT the server knows the client by another address.
            if (addresses.onOneHost() || !TcpOwners.mayExist(addresses.server(), addresses.client())) {
                throw new LinkRefusedException(FallbackCause.of(Reason.UNKNOWN_CONNECTION));
            }
        }
    }

    static void checkOwner(int uid, int owner) throws LinkRefusedException {
        if (owner == TcpOwners.NOBODY) {
            throw new LinkRefusedException(FallbackCause.of(Reason.UNKNOWN_CONNECTION));
        }
        if (owner != uid) {
            throw new LinkRefusedException(Reason.WRONG_OWNER, "user " + uid + " speaks for a socket of user " + owner);
        }
        if (!UserIds.ofThisProcess().isOneUser(uid)) {
            throw new LinkRefusedException(Reason.UNMAPPED_OWNER, "every such user shows as " + uid);
        }
    }
}
