package io.rdmasock.testapps.apps.products;

import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.MethodDescriptor;
import io.grpc.ServerServiceDefinition;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.netty.shaded.io.netty.channel.EventLoopGroup;
import io.grpc.netty.shaded.io.netty.channel.epoll.EpollEventLoopGroup;
import io.grpc.netty.shaded.io.netty.channel.epoll.EpollServerDomainSocketChannel;
import io.grpc.netty.shaded.io.netty.channel.unix.DomainSocketAddress;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.ServerCalls;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;

/** {@link EchoCalls} as unary calls of grpc-netty-shaded. */
public final class GrpcEcho implements EchoService {
    private static final MethodDescriptor<byte[], byte[]> ECHO = MethodDescriptor.newBuilder(new Bytes(), new Bytes())
            .setType(MethodDescriptor.MethodType.UNARY)
            .setFullMethodName("test/echo")
            .build();

    private static final ServerServiceDefinition SERVICE = ServerServiceDefinition.builder("test")
            .addMethod(ECHO, ServerCalls.asyncUnaryCall((request, response) -> {
                response.onNext(request);
                response.onCompleted();
            }))
            .build();

    private GrpcEcho() {}

    public static void main(String[] arguments) {
        EchoCalls.run(new GrpcEcho(), arguments);
    }

    @Override
    public int serve(InetSocketAddress address) throws IOException {
        return NettyServerBuilder.forAddress(address)
                .addService(SERVICE)
                .build()
                .start()
                .getPort();
    }

    @Override
    @SuppressWarnings("deprecation")
    public void serveOnDomainSocket(String path) throws IOException {
        EventLoopGroup loop = new EpollEventLoopGroup(1);
        NettyServerBuilder.forAddress(new DomainSocketAddress(path))
                .channelType(EpollServerDomainSocketChannel.class)
                .bossEventLoopGroup(loop)
                .workerEventLoopGroup(loop)
                .addService(SERVICE)
                .build()
                .start();
    }

    @Override
    public Caller connect(InetSocketAddress address) {
        return caller(address.getHostString() + ":" + address.getPort());
    }

    @Override
    public Caller connectToDomainSocket(String path) {
        return caller("unix://" + path);
    }

    private static Caller caller(String target) {
        Channel channel = Grpc.newChannelBuilder(target, InsecureChannelCredentials.create())
                .build();
        return request -> ClientCalls.blockingUnaryCall(channel, ECHO, CallOptions.DEFAULT, request);
    }

    private static final class Bytes implements MethodDescriptor.Marshaller<byte[]> {
        @Override
        public InputStream stream(byte[] message) {
            return new ByteArrayInputStream(message);
        }

        @Override
        public byte[] parse(InputStream message) {
            try {
                return message.readAllBytes();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }
}
