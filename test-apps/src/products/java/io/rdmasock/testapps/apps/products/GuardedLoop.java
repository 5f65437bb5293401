package io.rdmasock.testapps.apps.products;

import io.rdmasock.testapps.apps.Options;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.concurrent.atomic.AtomicBoolean;
import reactor.blockhound.BlockHound;
import reactor.blockhound.BlockingOperationError;

/**
 * An echo server whose event loop runs under BlockHound, which throws at any blocking call. At its end the loop sleeps
 * on purpose, to show that BlockHound was watching.
 */
public final class GuardedLoop {
    private GuardedLoop() {}

    public static void main(String[] arguments) throws IOException, InterruptedException {
        Thread loop = Thread.currentThread();
        try (ServerSocketChannel listener = ServerSocketChannel.open().bind(new Options(arguments).address());
                Selector selector = Selector.open()) {
            // Printing may block, so the loop is guarded only while it serves.
            AtomicBoolean serving = new AtomicBoolean();
            BlockHound.install(builder -> builder.addDynamicThreadPredicate(loop::equals)
                    .nonBlockingThreadPredicate(others -> others.or(thread -> thread.equals(loop) && serving.get()))
                    .allowBlockingCallsInside("java.lang.ClassLoader", "loadClass"));
            System.out.println("port " + listener.socket().getLocalPort());
            listener.configureBlocking(false).register(selector, SelectionKey.OP_ACCEPT);
            serving.set(true);
            selector.select();
            try (SocketChannel channel = listener.accept()) {
                echo(channel, selector);
            }
            try {
                Thread.sleep(1);
            } catch (BlockingOperationError expected) {
                serving.set(false);
                System.out.println("guarded yes");
            }
        }
    }

    private static void echo(SocketChannel channel, Selector selector) throws IOException {
        SelectionKey key = channel.configureBlocking(false).register(selector, SelectionKey.OP_READ);
        ByteBuffer buffer = ByteBuffer.allocateDirect(64 << 10);
        while (channel.read(buffer) >= 0) {
            channel.write(buffer.flip());
            key.interestOps(buffer.hasRemaining() ? SelectionKey.OP_WRITE : SelectionKey.OP_READ);
            buffer.compact();
            selector.selectedKeys().clear();
            selector.select();
        }
    }
}
