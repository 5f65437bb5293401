package io.rdmasock.testapps.apps.products;

import io.netty.channel.unix.DomainSocketAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import reactor.core.publisher.Mono;
import reactor.netty.DisposableServer;
import reactor.netty.http.client.HttpClient;
import reactor.netty.http.server.HttpServer;
import reactor.netty.resources.ConnectionProvider;

/** {@link EchoCalls} as HTTP requests of Reactor Netty. */
public final class ReactorNettyEcho implements EchoService {
    private ReactorNettyEcho() {}

    public static void main(String[] arguments) {
        EchoCalls.run(new ReactorNettyEcho(), arguments);
    }

    @Override
    public int serve(InetSocketAddress address) {
        return bind(address).port();
    }

    @Override
    public void serveOnDomainSocket(String path) {
        bind(new DomainSocketAddress(path));
    }

    private static DisposableServer bind(SocketAddress address) {
        return HttpServer.create()
                .bindAddress(() -> address)
                .handle((request, response) ->
                        response.sendByteArray(request.receive().aggregate().asByteArray()))
                .bindNow();
    }

    @Override
    public Caller connect(InetSocketAddress address) {
        return caller(address);
    }

    @Override
    public Caller connectToDomainSocket(String path) {
        return caller(new DomainSocketAddress(path));
    }

    private static Caller caller(SocketAddress address) {
        HttpClient client =
                HttpClient.create(ConnectionProvider.create("echo", 1)).remoteAddress(() -> address);
        return request -> client.post()
                .uri("/")
                .send((headers, body) -> body.sendByteArray(Mono.just(request)))
                .responseContent()
                .aggregate()
                .asByteArray()
                .blockOptional()
                .orElseThrow();
    }
}
