package io.rdmasock.testapps.apps.products;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFactory;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.ServerChannel;
import io.netty.channel.epoll.EpollChannelOption;
import io.netty.channel.epoll.EpollEventLoopGroup;
import io.netty.channel.epoll.EpollMode;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.channel.nio.NioEventLoopGroup;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListSet;
import org.jspecify.annotations.Nullable;

/**
 * The server or the client of the tests that {@link NettySuite} runs. The system properties {@code suite.server} and
 * {@code suite.client} name their transports: {@code NIO}, or epoll's {@code EDGE_TRIGGERED} or {@code LEVEL_TRIGGERED}.
 */
@SuppressWarnings({"deprecation", "FutureReturnValueIgnored"}) // Netty 4.1 has only the API that 4.2 deprecates.
public final class SuiteEnd {
    public static final SuiteEnd SERVER = new SuiteEnd("suite.server");
    public static final SuiteEnd CLIENT = new SuiteEnd("suite.client");

    /** If set, each new connection waits for its link. Written between tests. */
    static volatile @Nullable LinkWait linkWait;

    private static final String NIO = "NIO";
    private static final int THREADS = 2;

    private final String transport;
    private final EventLoopGroup loops;
    private final Set<String> transportsSeen = new ConcurrentSkipListSet<>();

    private SuiteEnd(String property) {
        transport = System.getProperty(property, NIO);
        loops = isEpoll() ? new EpollEventLoopGroup(THREADS) : new NioEventLoopGroup(THREADS);
    }

    private boolean isEpoll() {
        return !transport.equals(NIO);
    }

    public Bootstrap newBootstrap() {
        ChannelFactory<Channel> factory = this::newClient;
        Bootstrap bootstrap = new Bootstrap().group(loops).channelFactory(factory);
        return isEpoll() ? bootstrap.option(EpollChannelOption.EPOLL_MODE, EpollMode.valueOf(transport)) : bootstrap;
    }

    private Channel newClient() {
        Channel client = isEpoll() ? new EpollSocketChannel() : new NioSocketChannel();
        client.pipeline().addFirst(new ChannelInboundHandlerAdapter() {
            @Override
            public void channelActive(ChannelHandlerContext context) throws InterruptedException {
                awaitLink(client);
                context.fireChannelActive();
            }
        });
        return observed(client);
    }

    public ServerBootstrap newServerBootstrap() {
        ChannelFactory<ServerChannel> factory = this::newListener;
        ServerBootstrap bootstrap = new ServerBootstrap().group(loops).channelFactory(factory);
        if (isEpoll()) {
            EpollMode mode = EpollMode.valueOf(transport);
            bootstrap.option(EpollChannelOption.EPOLL_MODE, mode).childOption(EpollChannelOption.EPOLL_MODE, mode);
        }
        return bootstrap;
    }

    private ServerChannel newListener() {
        ServerChannel listener = isEpoll() ? new EpollServerSocketChannel() : new NioServerSocketChannel();
        listener.pipeline().addFirst(new ChannelInboundHandlerAdapter() {
            @Override
            public void channelRead(ChannelHandlerContext context, Object accepted) throws InterruptedException {
                awaitLink((Channel) accepted);
                context.fireChannelRead(observed((Channel) accepted));
            }
        });
        return listener;
    }

    private static void awaitLink(Channel channel) throws InterruptedException {
        LinkWait wait = linkWait;
        if (wait != null) {
            wait.await(channel);
        }
    }

    /** Looks at the channel when it closes, because Netty only warns of an option that it could not set. */
    private Channel observed(Channel channel) {
        channel.closeFuture()
                .addListener(closed -> transportsSeen.add(
                        channel instanceof EpollSocketChannel epoll
                                ? epoll.config().getEpollMode().name()
                                : NIO));
        return channel;
    }

    /** The transports that this end's connections really had, separated by commas. */
    String transportsSeen() {
        return String.join(",", transportsSeen);
    }
}
