package io.rdmasock.testapps.apps.products.epoll;

import io.netty.bootstrap.Bootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.EventLoop;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.epoll.EpollDatagramChannel;
import io.netty.channel.epoll.EpollDomainSocketChannel;
import io.netty.channel.epoll.EpollServerDomainSocketChannel;
import io.netty.channel.socket.DatagramPacket;
import io.netty.channel.unix.DomainSocketAddress;
import io.rdmasock.testapps.apps.products.epoll.EpollContext.Ends;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** What else an event loop serves beside a link: timers, tasks and other kinds of socket. */
@SuppressWarnings("FutureReturnValueIgnored")
final class LoopScenarios {
    private LoopScenarios() {}

    static void timersAndTasksWakeTheLoop(EpollContext context) throws Exception {
        Ends ends = context.pair();
        EventLoop loop = ends.client().channel.eventLoop();
        for (long micros : new long[] {50, 300, 1500, 12_000, 1_000_000}) {
            long start = System.nanoTime();
            long ran = loop.schedule(System::nanoTime, micros, TimeUnit.MICROSECONDS)
                    .get(EpollContext.TIMEOUT_SECONDS, TimeUnit.SECONDS);
            context.see("early", ran - start < micros * 1000);
            context.see("task", loop.submit(() -> "ran").get(EpollContext.TIMEOUT_SECONDS, TimeUnit.SECONDS));
        }
    }

    static void aLinkWakesALoopThatWaitsForItsTimer(EpollContext context) throws Exception {
        Ends ends = context.pair();
        for (long micros : new long[] {TimeUnit.HOURS.toMicros(1), 400}) {
            ends.client().channel.eventLoop().scheduleAtFixedRate(() -> {}, micros, micros, TimeUnit.MICROSECONDS);
            context.seeCarried("replies", ends.server(), ends.client(), () -> {
                for (int i = 0; i < 100; i++) {
                    ends.server().send(4096);
                    ends.client().awaitAllOf(ends.server());
                }
            });
        }
    }

    static void aChannelMovesToAnotherLoop(EpollContext context) throws Exception {
        Ends ends = context.pair();
        context.seeCarried("moved", ends.server(), ends.client(), () -> {
            ends.client().channel.deregister().sync();
            ends.server().send(100_000).sync();
            context.serverLoop.register(ends.client().channel).sync();
        });
    }

    /** A level-triggered Netty spins here on TCP too. */
    static void edgeTriggeredLoopRestsAfterShuttingABlockedOutput(EpollContext context) throws Exception {
        Ends ends = context.pair();
        Channel server = ends.server().channel;
        server.eventLoop().submit(() -> server.config().setAutoRead(false)).sync();
        context.see("done unread", ends.client().send(96 << 20).await(100));
        ends.client().channel.shutdownOutput().sync();
        long before = context.clientRounds.get();
        Thread.sleep(300);
        context.see("rests", context.clientRounds.get() - before < 100);
    }

    static void domainSocketsAndDatagramsRunBesideALink(EpollContext context) throws Exception {
        Ends linked = context.pair();
        Channel listener = context.server(EpollServerDomainSocketChannel.class)
                .bind(new DomainSocketAddress("stream.sock"))
                .sync()
                .channel();
        EpollContext.exchange(context.endsOf(context.client(EpollDomainSocketChannel.class)
                .connect(listener.localAddress())
                .sync()
                .channel()));

        CompletableFuture<Integer> size = new CompletableFuture<>();
        Channel receiver =
                datagrams(context, size).bind(EpollContext.ANY_PORT).sync().channel();
        Channel sender = datagrams(context, new CompletableFuture<>())
                .connect(receiver.localAddress())
                .sync()
                .channel();
        sender.writeAndFlush(sender.alloc().buffer().writeZero(77)).sync();
        context.see("datagram", size.get(EpollContext.TIMEOUT_SECONDS, TimeUnit.SECONDS));
        context.seeCarried(
                "link", linked.client(), linked.server(), () -> linked.client().send(1 << 20));
    }

    private static Bootstrap datagrams(EpollContext context, CompletableFuture<Integer> size) {
        return new Bootstrap()
                .group(context.clientLoop)
                .channel(EpollDatagramChannel.class)
                .handler(new SimpleChannelInboundHandler<DatagramPacket>() {
                    @Override
                    protected void channelRead0(ChannelHandlerContext handler, DatagramPacket packet) {
                        size.complete(packet.content().readableBytes());
                    }
                });
    }
}
