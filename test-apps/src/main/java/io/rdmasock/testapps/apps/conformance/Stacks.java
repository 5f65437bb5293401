package io.rdmasock.testapps.apps.conformance;

import static io.rdmasock.testapps.apps.conformance.ScenarioContext.SocketTypes.SOCKETS;

import com.sun.net.httpserver.HttpServer;
import io.rdmasock.testapps.apps.Tasks;
import io.rdmasock.testapps.apps.conformance.Conformance.Scenario;
import java.io.IOException;
import java.io.InputStream;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.rmi.Remote;
import java.rmi.RemoteException;
import java.rmi.server.UnicastRemoteObject;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import javax.net.ssl.SSLServerSocketFactory;
import javax.net.ssl.SSLSocketFactory;

/** The protocols that come with the JDK. TLS takes its key from the {@code javax.net.ssl} properties. */
final class Stacks {
    private static final int BYTES = 1 << 20;

    /** What is called over RMI. */
    public interface Echo extends Remote {
        byte[] echo(byte[] bytes) throws RemoteException;
    }

    private Stacks() {}

    private static byte[] payload() {
        byte[] bytes = new byte[BYTES];
        End.BYTES.piece(0, BYTES, false).get(bytes);
        return bytes;
    }

    @Scenario(SOCKETS)
    static void tls(ScenarioContext context) throws IOException {
        ServerSocket listener = context.own(SSLServerSocketFactory.getDefault().createServerSocket());
        listener.bind(context.options.address());
        Future<End> accepting = Tasks.call(() -> {
            End server = new End(listener.accept());
            server.readUpTo(BYTES);
            return server;
        });
        Socket socket = context.own(SSLSocketFactory.getDefault().createSocket());
        context.seeCarried("read", BYTES, () -> {
            socket.connect(listener.getLocalSocketAddress());
            new End(socket).write(BYTES);
            return accepting.get().received;
        });
        socket.shutdownOutput();
        context.see("end", () -> context.own(accepting.get()).read(1));
    }

    @Scenario(SOCKETS)
    static void http(ScenarioContext context) throws IOException {
        HttpServer server = HttpServer.create(context.options.address(), 0);
        server.createContext("/", exchange -> {
            try (exchange) {
                byte[] body = exchange.getRequestMethod().equals("GET")
                        ? payload()
                        : exchange.getRequestBody().readAllBytes();
                exchange.sendResponseHeaders(200, body.length);
                exchange.getResponseBody().write(body);
            }
        });
        server.start();
        URI uri = URI.create("http://" + context.options.address().getHostString() + ":"
                + server.getAddress().getPort() + "/");
        HttpRequest post = HttpRequest.newBuilder(uri)
                .POST(HttpRequest.BodyPublishers.ofByteArray(payload()))
                .build();
        HttpClient client = HttpClient.newHttpClient();
        Callable<Boolean> echoes = () -> Arrays.equals(
                payload(),
                client.send(post, HttpResponse.BodyHandlers.ofByteArray()).body());
        // A writer that does not block may put its first MiB on TCP, so the move falls into this request.
        context.see("HttpClient", echoes);
        context.seeCarried("again", 2 * BYTES, echoes);
        context.seeCarried("HttpURLConnection", 2 * BYTES, () -> List.of(fetches(uri), fetches(uri.resolve("again"))));
        server.stop(0);
    }

    private static boolean fetches(URI uri) throws IOException {
        try (InputStream in = uri.toURL().openStream()) {
            return Arrays.equals(payload(), in.readAllBytes());
        }
    }

    @Scenario(SOCKETS)
    static void rmi(ScenarioContext context) throws IOException {
        System.setProperty("java.rmi.server.hostname", context.options.address().getHostString());
        Echo service = bytes -> bytes;
        Echo stub = (Echo) UnicastRemoteObject.exportObject(service, 0);
        context.seeCarried("echo", 4 * BYTES, () -> Arrays.equals(payload(), stub.echo(stub.echo(payload()))));
        UnicastRemoteObject.unexportObject(service, true);
    }
}
