package io.rdmasock.core.engine;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.core.config.Config;
import io.rdmasock.core.config.ConfigException;
import io.rdmasock.core.setup.LinkListener;
import io.rdmasock.core.wire.AddressPair;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.List;

/** A real engine with a TCP listener on loopback. It holds both ends of each connection, which link through shm. */
public final class EngineFixture implements AutoCloseable {
    public final Engine engine;
    public final InetSocketAddress address;

    private final ServerSocketChannel listener;
    private final List<TestEnd> ends = new ArrayList<>();

    /** Null if the rules select no accepted connection. */
    private final LinkListener linkListener;

    public record Pair(TestEnd client, TestEnd server, AddressPair addresses) {
        public void exchange() throws IOException {
            assertThat(client.sendTo(server, "question")).isEqualTo("question");
            assertThat(server.sendTo(client, "answer")).isEqualTo("answer");
        }
    }

    public EngineFixture() throws ConfigException, IOException {
        this("connect * *\nbind * *");
    }

    public EngineFixture(String rules) throws ConfigException, IOException {
        Config config = Config.of(rules);
        engine = new Engine(config.rules(), config.settings());
        engine.reactor().start(() -> {});
        listener = TestSocket.listen();
        address = (InetSocketAddress) listener.getLocalAddress();
        linkListener = engine.listening(address);
    }

    public Pair connect() throws IOException {
        TestEnd client = connectClient();
        TestEnd server = new TestEnd(listener.accept());
        AddressPair addresses = new AddressPair(client.socket.localAddress(), address);
        server.connection = engine.accepted(linkListener, server.socket, addresses);
        start(server);
        return new Pair(client, server, addresses);
    }

    /** Leaves the server's end in the listener's backlog. */
    public TestEnd connectClient() throws IOException {
        TestEnd client = new TestEnd(SocketChannel.open(address));
        client.connection = engine.connecting(client.socket, address, System.nanoTime());
        start(client);
        return client;
    }

    private void start(TestEnd end) {
        ends.add(end);
        end.connection.start();
    }

    @Override
    public void close() throws IOException {
        for (TestEnd end : ends) {
            end.close();
        }
        if (linkListener != null) {
            linkListener.listenerClosed();
        }
        listener.close();
    }
}
