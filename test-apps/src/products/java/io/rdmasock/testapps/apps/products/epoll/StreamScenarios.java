package io.rdmasock.testapps.apps.products.epoll;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.CompositeByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelOption;
import io.netty.channel.DefaultFileRegion;
import io.netty.channel.epoll.EpollChannelOption;
import io.rdmasock.testapps.apps.SeededBytes;
import io.rdmasock.testapps.apps.products.epoll.EpollContext.Ends;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.HashSet;
import java.util.Set;
import java.util.SplittableRandom;

/** Writes, endings and listeners. */
@SuppressWarnings("FutureReturnValueIgnored")
final class StreamScenarios {
    private StreamScenarios() {}

    static void gatheringWritesArriveInOrder(EpollContext context) throws Exception {
        Ends ends = context.pair();
        EpollEnd client = ends.client();
        SplittableRandom random = new SplittableRandom(1);
        context.seeCarried("many buffers", client, ends.server(), () -> {
            for (int i = 0; i < 3000; i++) {
                client.channel.write(client.next(SeededBytes.anySize(random, 8 << 10)));
            }
            client.channel.flush();
        });
        context.seeCarried("composite buffers", client, ends.server(), () -> {
            for (int i = 0; i < 40; i++) {
                ByteBuf[] parts = new ByteBuf[1 + i];
                for (int part = 0; part < parts.length; part++) {
                    parts[part] = client.next(SeededBytes.anySize(random, 16 << 10));
                }
                CompositeByteBuf whole = Unpooled.compositeBuffer(parts.length).addComponents(true, parts);
                client.channel.writeAndFlush(whole).sync();
            }
        });
    }

    static void aFileRegionSendsItsRange(EpollContext context) throws Exception {
        Ends ends = context.pair();
        EpollEnd server = ends.server();
        int start = 1001;
        int length = 10 << 20;
        Path path = Files.createTempFile(Path.of("."), "region", "");
        try (FileChannel file = FileChannel.open(path, StandardOpenOption.WRITE)) {
            file.write(ByteBuffer.allocate(start));
            for (int done = 0; done < length; done += 1 << 20) {
                file.write(server.next(1 << 20).nioBuffer());
            }
        }
        DefaultFileRegion region = new DefaultFileRegion(path.toFile(), start, length);
        context.seeCarried(
                "file",
                server,
                ends.client(),
                () -> server.channel.writeAndFlush(region).sync());
        context.see("transferred", region.transferred());
        ChannelFuture pastTheEnd =
                server.channel.writeAndFlush(new DefaultFileRegion(path.toFile(), start + length, 1));
        context.see("past the end", pastTheEnd.await().cause());
        Files.delete(path);
    }

    static void aHalfClosedConnectionCarriesTheOtherDirection(EpollContext context) throws Exception {
        Ends ends = context.pair();
        ends.client().send(1 << 20).sync();
        ends.client().channel.shutdownOutput().sync();
        context.see("server", ends.server().nextEvent());
        context.see("missing", ends.client().sent - ends.server().received.get());
        context.seeCarried(
                "reply", ends.server(), ends.client(), () -> ends.server().send(3 << 20));
        ends.server().channel.close();
        context.see("client", ends.client().nextEvent());
        context.see("then", ends.client().nextEvent());
    }

    static void aHangUpReachesAChannelThatIsNotReading(EpollContext context) throws Exception {
        for (int unread : new int[] {0, 10_000}) {
            Ends ends = context.pair();
            Channel client = ends.client().channel;
            client.eventLoop().submit(() -> client.config().setAutoRead(false)).sync();
            ends.server().send(unread).sync();
            ends.server().channel.close();
            context.see("event", ends.client().nextEvent());
            context.see("missing", ends.server().sent - ends.client().received.get());
        }
    }

    static void aResetIsNettysOwnException(EpollContext context) throws Exception {
        Ends ends = context.pair();
        ends.server().channel.config().setOption(ChannelOption.SO_LINGER, 0);
        ends.server().channel.close();
        context.see("first", ends.client().nextEvent());
        context.see("then", ends.client().nextEvent());
    }

    static void aDestroyedSocketFailsWithTheKernelsError(EpollContext context) throws Exception {
        Ends ends = context.pair();
        int port = ((InetSocketAddress) ends.client().channel.localAddress()).getPort();
        new ProcessBuilder("ss", "-K", "-t", "sport", "=", ":" + port).start().waitFor();
        context.see("first", ends.client().nextEvent());
        context.see("then", ends.client().nextEvent());
    }

    static void aLingeringCloseDeliversEverything(EpollContext context) throws Exception {
        Ends ends = context.pair();
        ends.server().channel.config().setOption(ChannelOption.SO_LINGER, 20);
        ends.server().send(3 << 20).sync();
        ends.server().channel.close().sync();
        context.see("event", ends.client().nextEvent());
        context.see("missing", ends.server().sent - ends.client().received.get());
    }

    static void aBlockedWriteGoesOnWhenThePeerReads(EpollContext context) throws Exception {
        Ends ends = context.pair();
        Channel server = ends.server().channel;
        server.eventLoop().submit(() -> server.config().setAutoRead(false)).sync();
        ChannelFuture written = ends.client().send(96 << 20);
        context.see("done unread", written.await(100));
        server.config().setAutoRead(true);
        written.sync();
        ends.server().awaitAllOf(ends.client());
    }

    static void aRefusedConnectFailsAsOnTcp(EpollContext context) throws Exception {
        Channel listener = context.server().bind(EpollContext.ANY_PORT).sync().channel();
        SocketAddress address = listener.localAddress();
        listener.close().sync();
        Throwable cause = context.client().connect(address).await().cause();
        context.see("cause", String.valueOf(cause).replace(address.toString(), "ADDRESS"));
    }

    static void listenersShareAPort(EpollContext context) throws Exception {
        SocketAddress address = EpollContext.ANY_PORT;
        Channel listener = null;
        for (int i = 0; i < 2; i++) {
            listener = context.server()
                    .option(EpollChannelOption.SO_REUSEPORT, true)
                    .bind(address)
                    .sync()
                    .channel();
            address = listener.localAddress();
        }
        Set<Channel> acceptors = new HashSet<>();
        for (int i = 0; i < 40 && acceptors.size() < 2 && listener != null; i++) {
            acceptors.add(
                    context.connect(context.client(), listener).server().channel.parent());
        }
        context.see("listeners used", acceptors.size());
    }
}
