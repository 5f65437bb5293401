package io.rdmasock.core.link.verbs;

import static java.util.concurrent.TimeUnit.MINUTES;

import io.rdmasock.bindings.libc.Memory;
import io.rdmasock.bindings.libc.Sockaddr;
import io.rdmasock.bindings.verbs.VerbsStructs.RdmaCmEvent;
import io.rdmasock.bindings.verbs.VerbsStructs.RdmaCmId;
import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.Quota;
import io.rdmasock.core.config.Config;
import io.rdmasock.core.config.ConfigException;
import io.rdmasock.core.config.RdmaOptions;
import io.rdmasock.core.engine.Await;
import io.rdmasock.core.link.Channel;
import io.rdmasock.core.link.LinkCallback;
import io.rdmasock.core.link.LinkRequest;
import io.rdmasock.core.link.OfferTaker;
import io.rdmasock.core.link.QueuePair;
import io.rdmasock.core.link.TcpPath;
import io.rdmasock.core.loop.Reactor;
import io.rdmasock.core.wire.AddressPair;
import io.rdmasock.core.wire.Answer;
import io.rdmasock.core.wire.LinkRefusedException;
import io.rdmasock.core.wire.Offer;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** Gives each test a transport whose calls are spied on. Its offers go to a second transport, which accepts them all. */
abstract class WithTransport extends OnSoftDevice {
    private static final int PORT = 9092;
    private static final long PLENTY = 1 << 30;

    Quota pinned;
    VerbsTransport transport;
    TcpPath tcp = TcpPath.UNKNOWN;
    String client = ON_SOFT0;
    String server = ON_SOFT0;

    /** What the server may lock. Only a change before its first offer counts. */
    long serversMaxPinned = PLENTY;

    /** Both count only before the first offer. */
    String serversOptions = "iwarp-port=7471";

    String serversAddress = "0.0.0.0";

    LibrarySpy serversSpy;

    private final List<Runnable> listenerStops = new ArrayList<>();

    /** Null until the first offer. */
    @Nullable
    Reactor serversReactor;

    private static final class Outcome extends CompletableFuture<QueuePair> implements LinkCallback {
        @Override
        public void linked(Channel channel, Answer answer) {
            complete((QueuePair) channel);
        }

        @Override
        public void failed(FallbackCause why) {
            completeExceptionally(new LinkRefusedException(why));
        }
    }

    private record Accepting(RdmaOptions options) implements OfferTaker {
        @Override
        public void answer(LinkRequest request) {
            try {
                request.accept(new Answer(false), options, new Outcome());
            } catch (LinkRefusedException refusal) {
                request.refuse(refusal.why().reason());
            }
        }

        @Override
        public RdmaOptions optionsOf(AddressPair connection) {
            return options;
        }
    }

    @BeforeEach
    void start() throws Exception {
        start("", PLENTY);
    }

    /** Replaces the transport, and stops the server. */
    void start(String settings, long maxPinned) throws Exception {
        stopListening();
        pinned = new Quota(maxPinned);
        serversSpy = new LibrarySpy();
        // An earlier transport may still watch the device's events on its reactor.
        reactor = newReactor();
        transport = open(spy, reactor, pinned, settings);
    }

    private static VerbsTransport open(LibrarySpy libraries, Reactor on, Quota quota, String settings)
            throws Exception {
        Verbs verbs = Verbs.of(
                libraries.ibv, libraries.cm, on, quota, Config.of(settings).settings());
        return Await.on(on, () -> new VerbsTransport(new CmChannel(verbs)));
    }

    @AfterEach
    void stopListening() throws Exception {
        listenerStops.forEach(Runnable::run);
        listenerStops.clear();
        serversReactor = null;
        Await.until("nothing listens", () -> listeners().isEmpty());
    }

    /** Makes soft1 an iWARP card, and both ends use it. */
    void useIwarp() throws Exception {
        shell("softnic soft1.iwarp=1");
        client = ON_SOFT1;
        server = ON_SOFT1;
    }

    static RdmaOptions options(String words) throws ConfigException {
        return Config.of("connect * * " + words).rules().all().get(0).policy().rdma();
    }

    /** Returns the action that stops the listener, which has to run on the reactor. */
    Runnable listen(String address, int port, String words) throws Exception {
        return Await.on(reactor, () -> listenNow(transport, new InetSocketAddress(address, port), options(words)));
    }

    /** For the transport's reactor. */
    Runnable listenNow(VerbsTransport on, InetSocketAddress address, RdmaOptions options) {
        Runnable stop = on.listen(address, List.of(options), new Accepting(options));
        Reactor its = on.equals(transport) ? reactor : serversReactor;
        listenerStops.add(() -> its.execute(stop));
        return stop;
    }

    void serve() throws Exception {
        serversReactor = newReactor();
        VerbsTransport listening = open(serversSpy, serversReactor, new Quota(serversMaxPinned), "");
        InetSocketAddress address = new InetSocketAddress(serversAddress, PORT);
        Await.on(serversReactor, () -> listenNow(listening, address, options(serversOptions)));
        Await.until("the server listens", () -> !listeners().isEmpty());
        // The reactor opens all of a listener's ids in one turn, except those of an iWARP card.
        Await.on(serversReactor, () -> true);
        Await.until(
                "the iWARP card listens",
                () -> !RdmaHost.hasIwarpDevice() || listeners().contains(ON_SOFT1 + ":7471"));
    }

    CompletableFuture<QueuePair> startDial(String words) throws Exception {
        if (serversReactor == null) {
            serve();
        }
        AddressPair addresses = new AddressPair(new InetSocketAddress(client, 5), new InetSocketAddress(server, PORT));
        return Await.on(reactor, () -> {
            Outcome outcome = new Outcome();
            transport.dial(new Offer(addresses, false), options(words), tcp, outcome);
            return outcome;
        });
    }

    QueuePair dial(String words) throws Exception {
        return startDial(words).get(1, MINUTES);
    }

    /** Returns a list that gets "NAME=VALUE" for each later option of an id. The name is a number. */
    List<String> watchOptions() {
        return spy.watch(
                "rdma_set_option",
                arguments ->
                        arguments[2] + "=" + Memory.view((long) arguments[3], 1).get(0));
    }

    /** Returns a list that gets "ADDRESS:PORT" for each later connect request. */
    List<String> watchConnects() {
        return spy.watch("rdma_connect", arguments -> destinationOf((long) arguments[0]));
    }

    static String destinationOf(long id) {
        InetSocketAddress end = endAt(id + RdmaCmId.ROUTE__ADDR__DST_ADDR);
        return end.getAddress().getHostAddress() + ":" + end.getPort();
    }

    static int portAt(long sockaddr) {
        return endAt(sockaddr).getPort();
    }

    private static InetSocketAddress endAt(long sockaddr) {
        try {
            return Sockaddr.endAt(sockaddr);
        } catch (UnknownHostException e) {
            throw new AssertionError(e);
        }
    }

    /** Lets a test change each {@code rdma_cm_event} before the transport sees it. */
    void editEvents(Consumer<ByteBuffer> edit) {
        spy.intercept("rdma_get_cm_event", (arguments, real) -> {
            Object result = real.call();
            if (result.equals(0)) {
                edit.accept(
                        Memory.view(Memory.view((long) arguments[1], Long.BYTES).getLong(0), RdmaCmEvent.SIZE));
            }
            return result;
        });
    }
}
