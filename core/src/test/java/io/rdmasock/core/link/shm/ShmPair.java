package io.rdmasock.core.link.shm;

import static java.util.concurrent.TimeUnit.MINUTES;

import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.config.RdmaOptions;
import io.rdmasock.core.engine.Await;
import io.rdmasock.core.engine.SharedRuntime;
import io.rdmasock.core.link.Channel;
import io.rdmasock.core.link.LinkCallback;
import io.rdmasock.core.link.LinkRequest;
import io.rdmasock.core.link.OfferTaker;
import io.rdmasock.core.link.TcpPath;
import io.rdmasock.core.loop.Reactor;
import io.rdmasock.core.wire.AddressPair;
import io.rdmasock.core.wire.Answer;
import io.rdmasock.core.wire.LinkRefusedException;
import io.rdmasock.core.wire.Offer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;

/** A loopback connection with a shm listener beside it, and no protocol on top. */
final class ShmPair implements AutoCloseable {
    private static final Reactor REACTOR = SharedRuntime.REACTOR;

    private static final AtomicInteger PAIRS = new AtomicInteger();

    private final ShmTransport transport = new ShmTransport(REACTOR, null);

    /** An address of its own, since the name of an earlier test's listener can outlive its TCP port. */
    private final ServerSocket listener =
            new ServerSocket(0, 1, InetAddress.getByName("127.1.0." + (1 + PAIRS.getAndIncrement() % 250)));

    private final InetSocketAddress address = (InetSocketAddress) listener.getLocalSocketAddress();
    private final Socket client = new Socket(address.getAddress(), address.getPort());
    private final Socket server = listener.accept();
    private final Runnable stopListening;

    /** How one end's set-up ended. */
    static final class Outcome implements LinkCallback {
        private final CompletableFuture<ShmChannel> result = new CompletableFuture<>();

        @Override
        public void linked(Channel channel, Answer answer) {
            result.complete((ShmChannel) channel);
        }

        @Override
        public void failed(FallbackCause why) {
            result.completeExceptionally(new LinkRefusedException(why));
        }

        ShmChannel channel() throws ExecutionException, InterruptedException, TimeoutException {
            return result.get(1, MINUTES);
        }

        void accept(LinkRequest request) {
            try {
                request.accept(new Answer(true), RdmaOptions.NONE, this);
            } catch (LinkRefusedException refusal) {
                failed(refusal.why());
            }
        }
    }

    ShmPair(Consumer<LinkRequest> requests) throws Exception {
        stopListening = onReactor(() -> transport.listen(address, List.of(), new Taker(requests)));
    }

    private record Taker(Consumer<LinkRequest> requests) implements OfferTaker {
        @Override
        public void answer(LinkRequest request) {
            requests.accept(request);
        }

        @Override
        public RdmaOptions optionsOf(AddressPair connection) {
            return RdmaOptions.NONE;
        }
    }

    Outcome dial() throws Exception {
        Offer offer = new Offer(new AddressPair((InetSocketAddress) client.getLocalSocketAddress(), address), true);
        return onReactor(() -> {
            Outcome outcome = new Outcome();
            transport.dial(offer, RdmaOptions.NONE, TcpPath.UNKNOWN, outcome);
            return outcome;
        });
    }

    static <T> T onReactor(Callable<T> action) throws Exception {
        return Await.on(REACTOR, action);
    }

    @Override
    public void close() throws IOException {
        REACTOR.execute(stopListening);
        client.close();
        server.close();
        listener.close();
    }
}
