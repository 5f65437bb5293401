package io.rdmasock.core.link.shm;

import io.rdmasock.bindings.TcpOwners;
import io.rdmasock.bindings.UnixConnection;
import io.rdmasock.bindings.UnixListener;
import io.rdmasock.core.config.Device;
import io.rdmasock.core.handshake.Answer;
import io.rdmasock.core.handshake.Ends;
import io.rdmasock.core.handshake.Offer;
import io.rdmasock.core.handshake.Refusal;
import io.rdmasock.core.link.Quota;
import io.rdmasock.core.link.Reactor;
import io.rdmasock.core.link.Transport;
import io.rdmasock.core.stats.Cause;
import io.rdmasock.core.stats.Reason;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Opens links between processes that share a network namespace. They meet on an abstract Unix socket. */
public final class ShmTransport implements Transport {
    private static final String WILDCARD = "*";

    private final Reactor reactor;
    private final Quota bulkQuota;

    /** @param bulkQuota the bytes of rendezvous buffer that this process grants to its peers */
    public ShmTransport(Reactor reactor, Quota bulkQuota) {
        this.reactor = reactor;
        this.bulkQuota = bulkQuota;
    }

    /** Part of the protocol: agents of every release meet here. */
    static String name(InetAddress address, int port) {
        String host = address.getHostAddress();
        int zone = host.indexOf('%');
        return name(address.isAnyLocalAddress() ? WILDCARD : zone < 0 ? host : host.substring(0, zone), port);
    }

    private static String name(String host, int port) {
        return "rdma-sock/" + host + "/" + port;
    }

    @Override
    public Runnable listen(InetSocketAddress listener, Consumer<Call> calls) throws Refusal {
        try {
            // Shows that the quick look-up works, before any caller can name a socket that only the slow one would rule
            // out.
            TcpOwners.ofListener(listener);
            UnixListener socket = new UnixListener(name(listener.getAddress(), listener.getPort()));
            return Door.open(reactor, socket, caller -> new ShmCaller(caller, bulkQuota, calls));
        } catch (IOException e) {
            throw new Refusal(Cause.of(Reason.SETUP_FAILED, e));
        }
    }

    @Override
    public void dial(Offer offer, @Nullable Device device, Outcome outcome) throws Refusal {
        UnixConnection connection = connect(offer.ends().server());
        try {
            checkListener(connection.peerUid(), offer.ends());
            connection.send(offer.encode(), UnixConnection.NO_FD);
        } catch (IOException e) {
            connection.close();
            throw new Refusal(Cause.of(Reason.SETUP_FAILED, e));
        } catch (Refusal refusal) {
            connection.close();
            throw refusal;
        }
        Meeting.await(reactor, connection, new Meeting.Step() {
            @Override
            public void received(UnixConnection.Message message) throws IOException, Refusal {
                Answer answer = Answer.decode(message.bytes());
                if (message.passedFd() == UnixConnection.NO_FD) {
                    throw new Refusal(Reason.SETUP_FAILED, "no shared memory arrived; check \"ulimit -n\"");
                }
                outcome.linked(new ShmLink(Segment.map(message.passedFd()), true, connection, bulkQuota), answer);
            }

            @Override
            public void failed(Cause why) {
                outcome.failed(why);
            }
        });
    }

    private static UnixConnection connect(InetSocketAddress server) throws Refusal {
        try {
            for (String name : List.of(name(server.getAddress(), server.getPort()), name(WILDCARD, server.getPort()))) {
                UnixConnection connection = UnixConnection.connect(name);
                if (connection != null) {
                    return connection;
                }
            }
        } catch (IOException e) {
            throw new Refusal(Cause.of(Reason.SETUP_FAILED, e));
        }
        throw new Refusal(Cause.of(Reason.NO_AGENT));
    }

    /** Anyone can take an abstract name, so its holder has to be the user who holds the server's end. */
    private static void checkListener(int uid, Ends ends) throws IOException, Refusal {
        int owner = TcpOwners.ofConnection(ends.server(), ends.client());
        if (owner == TcpOwners.NOBODY) {
            owner = TcpOwners.ofListener(ends.server());
        }
        checkOwner(uid, owner);
    }

    static void checkOwner(int uid, int owner) throws Refusal {
        if (owner == TcpOwners.NOBODY) {
            throw new Refusal(Cause.of(Reason.UNKNOWN_CONNECTION));
        }
        if (owner != uid) {
            throw new Refusal(Reason.WRONG_OWNER, "user " + uid + " speaks for a socket of user " + owner);
        }
    }
}
