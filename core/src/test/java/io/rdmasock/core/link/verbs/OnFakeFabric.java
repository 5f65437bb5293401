package io.rdmasock.core.link.verbs;

import static java.util.concurrent.TimeUnit.MINUTES;

import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.NetdevAddress;
import io.rdmasock.core.common.Quota;
import io.rdmasock.core.config.Config;
import io.rdmasock.core.config.ConfigException;
import io.rdmasock.core.config.RdmaOptions;
import io.rdmasock.core.link.Link;
import io.rdmasock.core.link.LinkCallback;
import io.rdmasock.core.link.TcpPath;
import io.rdmasock.core.wire.AddressPair;
import io.rdmasock.core.wire.Answer;
import io.rdmasock.core.wire.LinkRefusedException;
import io.rdmasock.core.wire.Offer;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.BeforeEach;

/** Gives each test the real transport on a {@link FakeFabric}. */
abstract class OnFakeFabric {
    final List<NetdevAddress> localAddresses = new CopyOnWriteArrayList<>();
    FakeFabric fabric;
    Quota pinned;
    VerbsTransport transport;
    TcpPath tcp = TcpPath.UNKNOWN;
    String server = "10.0.0.7";

    @BeforeEach
    void start() throws Exception {
        start("", 1 << 30);
    }

    void start(String settings, long maxPinned) throws Exception {
        pinned = new Quota(maxPinned);
        transport = FakeDevice.onReactor(() -> {
            fabric = new FakeFabric();
            CmChannel channel = new CmChannel(Verbs.of(
                    fabric.ibv,
                    fabric.cm,
                    FakeDevice.REACTOR,
                    pinned,
                    Config.of(settings).settings()));
            return new VerbsTransport(channel, new LocalNetworks(channel) {
                @Override
                List<NetdevAddress> addresses() {
                    return localAddresses;
                }

                @Override
                boolean hasIwarpDevice() {
                    return localAddresses.toString().contains("10.9.");
                }
            });
        });
    }

    static RdmaOptions options(String words) throws ConfigException {
        return Config.of("connect * * " + words).rules().all().get(0).policy().rdma();
    }

    CompletableFuture<Link> startDial(String words) throws Exception {
        CompletableFuture<Link> outcome = new CompletableFuture<>();
        AddressPair addresses =
                new AddressPair(new InetSocketAddress("10.0.0.1", 5), new InetSocketAddress(server, 9092));
        return FakeDevice.onReactor(() -> {
            transport.dial(new Offer(addresses, false), options(words), tcp, new LinkCallback() {
                @Override
                public void linked(Link link, Answer answer) {
                    outcome.complete(link);
                }

                @Override
                public void failed(FallbackCause why) {
                    outcome.completeExceptionally(new LinkRefusedException(why));
                }
            });
            return outcome;
        });
    }

    Link dial(String words) throws Exception {
        return startDial(words).get(1, MINUTES);
    }

    List<String> calls(String prefix) {
        return fabric.calls.stream().filter(call -> call.startsWith(prefix)).toList();
    }

    static void await(BooleanSupplier condition) throws InterruptedException {
        long deadline = System.nanoTime() + MINUTES.toNanos(1);
        while (!condition.getAsBoolean()) {
            if (System.nanoTime() > deadline) {
                throw new AssertionError("it never happened");
            }
            Thread.sleep(1);
        }
    }
}
