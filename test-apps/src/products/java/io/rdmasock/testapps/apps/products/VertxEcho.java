package io.rdmasock.testapps.apps.products;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServer;
import io.vertx.core.http.PoolOptions;
import io.vertx.core.http.RequestOptions;
import io.vertx.core.net.SocketAddress;
import java.net.InetSocketAddress;

/** {@link EchoCalls} as HTTP requests of Vert.x, which takes a native transport only if it is asked to. */
public final class VertxEcho implements EchoService {
    private final Vertx vertx = Vertx.vertx(new VertxOptions().setPreferNativeTransport(true));

    private VertxEcho() {}

    public static void main(String[] arguments) {
        EchoCalls.run(new VertxEcho(), arguments);
    }

    @Override
    public int serve(InetSocketAddress address) {
        return listen(SocketAddress.inetSocketAddress(address)).actualPort();
    }

    @Override
    public void serveOnDomainSocket(String path) {
        listen(SocketAddress.domainSocketAddress(path));
    }

    private HttpServer listen(SocketAddress address) {
        return vertx.createHttpServer()
                .requestHandler(request -> request.bodyHandler(request.response()::end))
                .listen(address)
                .await();
    }

    @Override
    public Caller connect(InetSocketAddress address) {
        return caller(SocketAddress.inetSocketAddress(address));
    }

    @Override
    public Caller connectToDomainSocket(String path) {
        return caller(SocketAddress.domainSocketAddress(path));
    }

    private Caller caller(SocketAddress address) {
        HttpClient client = vertx.createHttpClient(new PoolOptions().setHttp1MaxSize(1));
        RequestOptions post = new RequestOptions()
                .setServer(address)
                .setHost("localhost")
                .setPort(80)
                .setMethod(HttpMethod.POST);
        // The body's handler must be set on the event loop, before the body arrives.
        return body -> Future.<Buffer>future(response -> vertx.runOnContext(started -> client.request(post)
                        .compose(request -> request.send(Buffer.buffer(body)).compose(HttpClientResponse::body))
                        .onComplete(response)))
                .await()
                .getBytes();
    }
}
