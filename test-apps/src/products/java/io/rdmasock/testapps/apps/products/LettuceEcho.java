package io.rdmasock.testapps.apps.products;

import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.SocketOptions;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.protocol.ProtocolVersion;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.time.Duration;

/** {@link EchoCalls} as ECHO commands of Lettuce, with a TCP user time-out, which needs a native transport. */
public final class LettuceEcho implements EchoService {
    private LettuceEcho() {}

    public static void main(String[] arguments) {
        EchoCalls.run(new LettuceEcho(), arguments);
    }

    @Override
    public int serve(InetSocketAddress address) throws IOException {
        ServerSocketChannel listener = ServerSocketChannel.open().bind(address);
        MockRedis.serveOneClient(listener);
        return listener.socket().getLocalPort();
    }

    @Override
    public void serveOnDomainSocket(String path) throws IOException {
        MockRedis.serveOneClient(
                ServerSocketChannel.open(StandardProtocolFamily.UNIX).bind(UnixDomainSocketAddress.of(path)));
    }

    @Override
    public Caller connect(InetSocketAddress address) {
        SocketOptions.TcpUserTimeoutOptions timeout = SocketOptions.TcpUserTimeoutOptions.builder()
                .enable()
                .tcpUserTimeout(Duration.ofMinutes(1))
                .build();
        return caller(
                RedisURI.create(address.getHostString(), address.getPort()),
                SocketOptions.builder().tcpUserTimeout(timeout).build());
    }

    @Override
    public Caller connectToDomainSocket(String path) {
        return caller(RedisURI.Builder.socket(path).build(), SocketOptions.create());
    }

    private static Caller caller(RedisURI server, SocketOptions socket) {
        RedisClient client = RedisClient.create(server);
        // A reconnection would hide a broken connection.
        client.setOptions(ClientOptions.builder()
                .protocolVersion(ProtocolVersion.RESP2)
                .autoReconnect(false)
                .socketOptions(socket)
                .build());
        return client.connect(ByteArrayCodec.INSTANCE).sync()::echo;
    }
}
