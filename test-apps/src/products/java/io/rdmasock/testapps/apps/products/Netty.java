package io.rdmasock.testapps.apps.products;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.epoll.Epoll;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.handler.codec.FixedLengthFrameDecoder;
import io.rdmasock.testapps.apps.Options;
import io.rdmasock.testapps.apps.SeededBytes;
import io.rdmasock.testapps.apps.Window;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Supplier;

/**
 * Measures checked requests and responses of 1 KiB, or {@code size}, on four {@code connections}. It takes epoll if that is
 * available, as gRPC and Spark do, unless {@code epoll} or {@code nio} names the transport.
 */
public final class Netty {

    private static final SeededBytes STREAM = new SeededBytes(11);

    private Netty() {}

    public static void main(String[] arguments) throws IOException, InterruptedException {
        Options options = new Options(arguments);
        boolean epoll = options.has("epoll") || (!options.has("nio") && Epoll.isAvailable());
        System.out.println("transport " + (epoll ? "epoll" : "nio"));
        EventLoopGroup loop =
                new MultiThreadIoEventLoopGroup(1, epoll ? EpollIoHandler.newFactory() : NioIoHandler.newFactory());
        if (options.isClient()) {
            call(
                    new Bootstrap().group(loop).channel(epoll ? EpollSocketChannel.class : NioSocketChannel.class),
                    options);
        } else {
            serve(
                    new ServerBootstrap()
                            .group(loop)
                            .channel(epoll ? EpollServerSocketChannel.class : NioServerSocketChannel.class),
                    options);
        }
        System.exit(0);
    }

    private static int connections(Options options) {
        return options.count("connections", 4);
    }

    private static int size(Options options) {
        return options.count("size", 1024);
    }

    private static ChannelHandler framed(int size, Supplier<ChannelHandler> handler) {
        return new ChannelInitializer<>() {
            @Override
            protected void initChannel(Channel channel) {
                channel.pipeline().addLast(new FixedLengthFrameDecoder(size), handler.get());
            }
        };
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private static void serve(ServerBootstrap bootstrap, Options options) throws InterruptedException {
        CountDownLatch open = new CountDownLatch(connections(options));
        bootstrap.childHandler(framed(size(options), () -> new SimpleChannelInboundHandler<ByteBuf>(false) {
            @Override
            protected void channelRead0(ChannelHandlerContext context, ByteBuf request) {
                context.writeAndFlush(request);
            }

            @Override
            public void channelInactive(ChannelHandlerContext context) {
                open.countDown();
            }
        }));
        Channel listener = bootstrap.bind(options.address()).sync().channel();
        System.out.println("port " + ((InetSocketAddress) listener.localAddress()).getPort());
        open.await();
    }

    private static void call(Bootstrap bootstrap, Options options) throws IOException, InterruptedException {
        LongAdder responses = new LongAdder();
        AtomicBoolean over = new AtomicBoolean();
        bootstrap.handler(framed(size(options), () -> new Caller(size(options), responses, over)));
        List<Channel> channels = new ArrayList<>();
        while (channels.size() < connections(options)) {
            channels.add(bootstrap.connect(options.address()).sync().channel());
        }
        new Window(options).watch(responses);
        over.set(true);
        for (Channel channel : channels) {
            channel.closeFuture().sync();
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private static final class Caller extends SimpleChannelInboundHandler<ByteBuf> {
        private final int size;
        private final LongAdder responses;
        private final AtomicBoolean over;
        private long position;

        Caller(int size, LongAdder responses, AtomicBoolean over) {
            this.size = size;
            this.responses = responses;
            this.over = over;
        }

        @Override
        public void channelActive(ChannelHandlerContext context) {
            context.writeAndFlush(context.alloc().buffer(size).writeBytes(STREAM.piece(position, size, true)));
        }

        @Override
        protected void channelRead0(ChannelHandlerContext context, ByteBuf response) {
            STREAM.check(position, response.nioBuffer());
            position += size;
            responses.increment();
            if (over.get()) {
                context.close();
            } else {
                channelActive(context);
            }
        }

        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
            System.err.println(cause);
            System.exit(1);
        }
    }
}
