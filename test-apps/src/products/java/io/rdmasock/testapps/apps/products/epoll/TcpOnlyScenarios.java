package io.rdmasock.testapps.apps.products.epoll;

import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOption;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.epoll.EpollChannelOption;
import io.netty.channel.epoll.EpollDomainSocketChannel;
import io.netty.channel.epoll.EpollMode;
import io.netty.channel.epoll.EpollServerDomainSocketChannel;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.channel.unix.DomainSocketAddress;
import io.netty.channel.unix.DomainSocketReadMode;
import io.netty.channel.unix.FileDescriptor;
import io.rdmasock.testapps.apps.products.epoll.EpollContext.Ends;
import java.net.InetAddress;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** Calls that a link can't carry, on connections that have one. */
@SuppressWarnings({"deprecation", "FutureReturnValueIgnored"})
final class TcpOnlyScenarios {
    private TcpOnlyScenarios() {}

    /** A proxy splices from one connection to another, while the first has unread bytes. */
    static void spliceLosesNothing(EpollContext context) throws Exception {
        Ends first = levelTriggeredPair(context);
        Ends second = levelTriggeredPair(context);
        EpollEnd source = first.client();
        EpollEnd target = second.client();
        source.sent = 0;
        target.received.set(0);
        Channel in = first.server().channel;
        in.eventLoop().submit(() -> in.config().setAutoRead(false)).sync();
        source.send(50_000).sync();
        int length = 6 << 20;
        ChannelFuture spliced = first.server().channel.spliceTo(second.server().channel, length);
        in.config().setAutoRead(true);
        source.send(length - 50_000);
        target.awaitAllOf(source);
        context.see("spliced", spliced.sync().isSuccess() + " " + target.received);
    }

    private static Ends levelTriggeredPair(EpollContext context) throws Exception {
        return context.pair(
                context.client(),
                context.server().childOption(EpollChannelOption.EPOLL_MODE, EpollMode.LEVEL_TRIGGERED));
    }

    static void aPassedDescriptorGoesOnWithTheStream(EpollContext context) throws Exception {
        Ends ends = context.pair();
        context.see("passed", pass(context, ends));
    }

    /** The bytes lie in the agent, where the descriptor's next owner would never find them. */
    static void withAgentUnreadBytesKeepADescriptorFromBeingPassed(EpollContext context) throws Exception {
        Ends ends = context.pair();
        Channel server = ends.server().channel;
        server.eventLoop().submit(() -> server.config().setAutoRead(false)).sync();
        ends.client().send(1234).sync();
        context.see("passed", pass(context, ends));
        server.config().setAutoRead(true);
        ends.server().awaitAllOf(ends.client());
    }

    /** Passes the server's socket over a Unix-domain socket, and uses it at the other end. */
    private static String pass(EpollContext context, Ends ends) throws Exception {
        Channel listener = context.server(EpollServerDomainSocketChannel.class)
                .childOption(EpollChannelOption.DOMAIN_SOCKET_READ_MODE, DomainSocketReadMode.FILE_DESCRIPTORS)
                .bind(new DomainSocketAddress("passing.sock"))
                .sync()
                .channel();
        Ends carrier = context.endsOf(context.client(EpollDomainSocketChannel.class)
                .connect(listener.localAddress())
                .sync()
                .channel());
        CompletableFuture<FileDescriptor> passed = new CompletableFuture<>();
        Channel receiver = carrier.server().channel;
        ChannelHandler takesDescriptor = new SimpleChannelInboundHandler<FileDescriptor>() {
            @Override
            protected void channelRead0(ChannelHandlerContext handler, FileDescriptor descriptor) {
                passed.complete(descriptor);
            }
        };
        // A handler that another thread adds gets no messages until the loop has seen it.
        receiver.eventLoop()
                .submit(() -> receiver.pipeline().addFirst(takesDescriptor))
                .sync();
        EpollEnd before = ends.server();
        ChannelFuture sent = carrier.client().channel.writeAndFlush(before.channel.fd());
        if (!sent.await(EpollContext.TIMEOUT_SECONDS, TimeUnit.SECONDS) || !sent.isSuccess()) {
            return String.valueOf(sent.cause());
        }
        EpollEnd after = EpollContext.attachEnd(new EpollSocketChannel(
                passed.get(EpollContext.TIMEOUT_SECONDS, TimeUnit.SECONDS).intValue()));
        before.channel.close().sync();
        after.sent = before.sent;
        after.received.set(before.received.get());
        context.serverLoop.register(after.channel).sync();
        EpollContext.exchange(new Ends(ends.client(), after));
        return "and used";
    }

    /** The key is set before the listen, before the connect, and on a connection that is in use. */
    static void md5SignedBytesTakeTcp(EpollContext context) throws Exception {
        Map<InetAddress, byte[]> keys = Map.of(InetAddress.getLoopbackAddress(), new byte[] {1, 2, 3});
        Channel listener = context.server()
                .option(EpollChannelOption.TCP_MD5SIG, keys)
                .bind(EpollContext.ANY_PORT)
                .sync()
                .channel();
        Ends signed = context.endsOf(context.client()
                .option(EpollChannelOption.TCP_MD5SIG, keys)
                .connect(listener.localAddress())
                .sync()
                .channel());
        seeAllOnTcp(context, signed);

        // With a key for another peer, only the listener's end knows of the option.
        Map<InetAddress, byte[]> others = Map.of(InetAddress.getByName("127.0.0.2"), new byte[] {4});
        listener.config().setOption(EpollChannelOption.TCP_MD5SIG, others);
        seeAllOnTcp(
                context,
                context.endsOf(
                        context.client().connect(listener.localAddress()).sync().channel()));

        // A new socket does not inherit the mark of a descriptor that was closed.
        signed.client().channel.close().sync();
        listener.close().sync();
        Ends late = context.pair();
        late.client().channel.config().setOption(EpollChannelOption.TCP_MD5SIG, others);
        EpollContext.exchange(late);
        seeAllOnTcp(context, late);
    }

    private static void seeAllOnTcp(EpollContext context, Ends ends) throws Exception {
        boolean tookTcp = true;
        for (int round = 0; round < 20; round++) {
            long before = ends.client().sent + ends.server().sent;
            tookTcp &= EpollContext.exchange(ends) >= ends.client().sent + ends.server().sent - before;
        }
        context.see("tookTcp", tookTcp);
    }

    /** The first connection only fetches the cookie. The kernel must allow TCP Fast Open at both ends. */
    static void fastOpenDataArrivesOnce(EpollContext context) throws Exception {
        Channel listener = context.server()
                .option(ChannelOption.TCP_FASTOPEN, 16)
                .bind(EpollContext.ANY_PORT)
                .sync()
                .channel();
        for (int i = 0; i < 2; i++) {
            Channel client = context.client()
                    .option(ChannelOption.TCP_FASTOPEN_CONNECT, true)
                    .register()
                    .sync()
                    .channel();
            client.write(client.pipeline().get(EpollEnd.class).next(100));
            client.connect(listener.localAddress()).sync();
            client.flush();
            Ends ends = context.endsOf(client);
            for (int round = 0; round < 20; round++) {
                EpollContext.exchange(ends);
            }
            context.see("received", ends.server().received);
        }
    }
}
