package io.rdmasock.testapps.apps.products.epoll;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.DefaultSelectStrategyFactory;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.SelectStrategy;
import io.netty.channel.ServerChannel;
import io.netty.channel.epoll.AbstractEpollStreamChannel;
import io.netty.channel.epoll.EpollChannelOption;
import io.netty.channel.epoll.EpollEventLoopGroup;
import io.netty.channel.epoll.EpollMode;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.epoll.EpollSocketChannel;
import io.rdmasock.testapps.apps.Loopback;
import io.rdmasock.testapps.apps.Options;
import io.rdmasock.testapps.apps.Tasks;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** The event loops and connections of one scenario, and what it has seen. It uses only what Netty 4.1 has too. */
@SuppressWarnings({"deprecation", "FutureReturnValueIgnored"})
final class EpollContext {
    static final int TIMEOUT_SECONDS = 30;
    static final InetSocketAddress ANY_PORT = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);

    private static final int PROBE_BYTES = 256 << 10;

    final List<String> seen = new ArrayList<>();

    /** How often the client's loop has gone round. */
    final AtomicLong clientRounds = new AtomicLong();

    final EventLoopGroup clientLoop;
    final EventLoopGroup serverLoop = new EpollEventLoopGroup(1);

    private final BlockingQueue<EpollEnd> accepted = new LinkedBlockingQueue<>();
    private final EpollMode mode;

    /** Whether each connection is expected to have a link. */
    private final boolean isLinked;

    record Ends(EpollEnd client, EpollEnd server) {}

    EpollContext(Options options) {
        mode = options.has("level") ? EpollMode.LEVEL_TRIGGERED : EpollMode.EDGE_TRIGGERED;
        isLinked = options.has("linked");
        SelectStrategy usual = options.has("busyWait")
                ? (poll, hasTasks) -> SelectStrategy.BUSY_WAIT
                : DefaultSelectStrategyFactory.INSTANCE.newSelectStrategy();
        clientLoop = new EpollEventLoopGroup(1, () -> (poll, hasTasks) -> {
            clientRounds.incrementAndGet();
            return usual.calculateStrategy(poll, hasTasks);
        });
    }

    static void await(BooleanSupplier condition, Supplier<String> state) throws InterruptedException {
        long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(TIMEOUT_SECONDS);
        while (!condition.getAsBoolean()) {
            if (System.nanoTime() > deadline) {
                throw new IllegalStateException("timed out: " + state.get());
            }
            Thread.sleep(1);
        }
    }

    void see(String label, Object value) {
        seen.add(label + "=" + value);
    }

    ServerBootstrap server() {
        return server(EpollServerSocketChannel.class);
    }

    ServerBootstrap server(Class<? extends ServerChannel> type) {
        return new ServerBootstrap()
                .group(serverLoop)
                .channel(type)
                .childOption(EpollChannelOption.EPOLL_MODE, mode)
                .childOption(ChannelOption.ALLOW_HALF_CLOSURE, true)
                .childHandler(new ChannelInitializer<AbstractEpollStreamChannel>() {
                    @Override
                    protected void initChannel(AbstractEpollStreamChannel channel) {
                        accepted.add(attachEnd(channel));
                    }
                });
    }

    Bootstrap client() {
        return client(EpollSocketChannel.class);
    }

    Bootstrap client(Class<? extends AbstractEpollStreamChannel> type) {
        return new Bootstrap()
                .group(clientLoop)
                .channel(type)
                .option(EpollChannelOption.EPOLL_MODE, mode)
                .handler(new ChannelInitializer<AbstractEpollStreamChannel>() {
                    @Override
                    protected void initChannel(AbstractEpollStreamChannel channel) {
                        attachEnd(channel);
                    }
                });
    }

    static EpollEnd attachEnd(AbstractEpollStreamChannel channel) {
        EpollEnd end = new EpollEnd(channel);
        channel.pipeline().addLast(end);
        return end;
    }

    Ends pair() throws IOException, InterruptedException {
        return pair(client(), server());
    }

    Ends pair(Bootstrap client, ServerBootstrap server) throws IOException, InterruptedException {
        return connect(client, server.bind(ANY_PORT).sync().channel());
    }

    /** If links are expected, this returns once both directions have moved. */
    Ends connect(Bootstrap client, Channel listener) throws IOException, InterruptedException {
        Ends ends = endsOf(client.connect(listener.localAddress()).sync().channel());
        for (int round = 0; exchange(ends) > PROBE_BYTES / 4 && isLinked; round++) {
            if (round == 2000) {
                throw new IllegalStateException("the connection never left TCP");
            }
        }
        return ends;
    }

    Ends endsOf(Channel client) throws InterruptedException {
        EpollEnd server = accepted.poll(TIMEOUT_SECONDS, TimeUnit.SECONDS);
        if (server == null) {
            throw new IllegalStateException("nothing was accepted");
        }
        return new Ends(client.pipeline().get(EpollEnd.class), server);
    }

    /** Sends bytes each way, and returns how many loopback carried. */
    static long exchange(Ends ends) throws IOException, InterruptedException {
        long before = Loopback.bytes("self");
        ends.client().send(PROBE_BYTES);
        ends.server().awaitAllOf(ends.client());
        ends.server().send(PROBE_BYTES);
        ends.client().awaitAllOf(ends.server());
        return Loopback.bytes("self") - before;
    }

    /** Notes how many bytes the work delivered from one end to the other, and throws if they took TCP unexpectedly. */
    void seeCarried(String label, EpollEnd from, EpollEnd to, Tasks.Work work) throws Exception {
        long onLoopback = Loopback.bytes("self");
        long before = to.received.get();
        work.run();
        to.awaitAllOf(from);
        long bytes = to.received.get() - before;
        see(label, bytes);
        if (isLinked && Loopback.bytes("self") - onLoopback > bytes / 4) {
            throw new IllegalStateException(label + ": the bytes took TCP");
        }
    }

    void close() throws InterruptedException {
        clientLoop.shutdownGracefully(0, 0, TimeUnit.SECONDS).sync();
        serverLoop.shutdownGracefully(0, 0, TimeUnit.SECONDS).sync();
    }
}
