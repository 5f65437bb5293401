package io.rdmasock.testapps.apps.conformance;

import static io.rdmasock.testapps.apps.conformance.ScenarioContext.SocketTypes.CHANNELS;
import static io.rdmasock.testapps.apps.conformance.ScenarioContext.SocketTypes.MIXED;
import static io.rdmasock.testapps.apps.conformance.ScenarioContext.SocketTypes.SOCKETS;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.rdmasock.testapps.apps.SeededBytes;
import io.rdmasock.testapps.apps.Tasks;
import io.rdmasock.testapps.apps.conformance.Conformance.Scenario;
import io.rdmasock.testapps.apps.conformance.ScenarioContext.Ends;
import java.io.IOException;
import java.io.OutputStream;
import java.net.Inet4Address;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;

/** Reads and writes. */
final class Transfers {
    private static final int FILE_BYTES = 3_000_001;

    private Transfers() {}

    @Scenario
    static void oneThreadConnectsWritesAndShutsDownBeforeItAccepts(ScenarioContext context) throws IOException {
        ServerSocket listener = context.listen();
        End early = context.connect(listener.getLocalSocketAddress());
        early.write(2 << 20);
        early.socket.shutdownOutput();
        context.see("read", context.accept(listener)::readAll);
    }

    @Scenario
    static void bothEndsWriteMegabytesBeforeEitherReads(ScenarioContext context) throws IOException {
        Ends ends = context.pair();
        context.seeCarried("read", 4 << 20, () -> {
            for (int i = 0; i < 256; i++) {
                ends.a().write(8 << 10);
                ends.b().write(8 << 10);
            }
            return ends.a().readUpTo(2 << 20) + ends.b().readUpTo(2 << 20);
        });
    }

    @Scenario(MIXED)
    static void thousandsOfTinyWritesWaitForTheirReader(ScenarioContext context) throws IOException {
        Ends ends = context.pair();
        for (int i = 0; i < 3000; i++) {
            ends.a().write(1 + i % 3);
        }
        for (int i = 0; i < 400 && ends.b().available() < 6000; i++) {
            context.settle();
        }
        context.see("available", ends.b()::available);
        context.see("read", () -> ends.b().readUpTo(6000));
    }

    @Scenario(CHANNELS)
    static void aBlockingWriteIsNeverShort(ScenarioContext context) throws IOException {
        Ends ends = context.pair();
        int piece = SeededBytes.MAX_PIECE;
        Future<Long> reading = Tasks.call(() -> ends.b().readUpTo(3L * piece));
        long start = ends.a().written;
        ByteBuffer[] two = {
            End.BYTES.piece(start + piece, piece, true), End.BYTES.piece(start + 2L * piece, piece, false)
        };
        context.seeCarried("write", piece, () -> ends.a().write(piece));
        context.see("gather", () -> ends.a().channel().write(two));
        context.seeResult("read", reading);
    }

    @Scenario(CHANNELS)
    static void aNonBlockingWriteIsPartialWithExactPositions(ScenarioContext context) throws IOException {
        Ends ends = context.pair();
        End writer = ends.a();
        writer.channel().configureBlocking(false);
        long start = writer.written;
        boolean exact = true;
        long count;
        do {
            ByteBuffer[] parts = {
                writer.next(7), ByteBuffer.allocate(0), End.BYTES.piece(writer.written + 7, 3 << 20, false)
            };
            count = writer.channel().write(parts);
            exact &= parts[0].position() + parts[2].position() == count && parts[2].limit() == 3 << 20;
            writer.written += count;
        } while (count > 0);
        writer.close();
        context.seen.add("exact=" + exact);
        context.see("all arrived", () -> ends.b().readAll() == writer.written - start);
    }

    @Scenario(CHANNELS)
    static void scatteringAndOddBuffers(ScenarioContext context) throws IOException {
        Ends ends = context.pair();
        SocketChannel reader = ends.b().channel();
        context.see("empty write", () -> ends.a().write(0));
        ends.a().write(100);
        context.settle();
        ByteBuffer[] rooms = {
            ByteBuffer.allocate(5), ByteBuffer.allocate(30), ByteBuffer.allocate(0), ByteBuffer.allocateDirect(99)
        };
        context.see("empty read", () -> reader.read(rooms[2]));
        context.see("read-only", () -> reader.read(rooms[0].asReadOnlyBuffer()));
        context.see("scatter", () -> reader.read(rooms, 1, 3));
        for (ByteBuffer room : rooms) {
            context.see("position", room::position);
            ends.b().took(room.flip());
        }
    }

    @Scenario(SOCKETS)
    static void urgentBytesAreDroppedUnlessInline(ScenarioContext context) throws IOException {
        for (boolean inline : new boolean[] {false, true}) {
            Ends ends = context.pair();
            ends.b().socket.setOOBInline(inline);
            OutputStream out = ends.a().socket.getOutputStream();
            out.write("before ".getBytes(UTF_8));
            ends.a().socket.sendUrgentData('!');
            out.write(" after".getBytes(UTF_8));
            ends.a().socket.shutdownOutput();
            context.see(
                    "read", () -> new String(ends.b().socket.getInputStream().readAllBytes(), UTF_8));
        }
    }

    @Scenario
    static void aReadTimeoutLeavesTheSocketUsable(ScenarioContext context) throws IOException {
        Ends ends = context.pair();
        ends.b().socket.setSoTimeout(30);
        long start = System.nanoTime();
        context.see("read", () -> ends.b().socket.getInputStream().read());
        context.see("waited", () -> System.nanoTime() - start >= 30_000_000);
        ends.b().socket.setSoTimeout(60_000);
        context.see("then", () -> ends.b().readUpTo(ends.a().write(10)));
    }

    @Scenario
    static void readsAndWritesBlockIndependently(ScenarioContext context) throws IOException {
        Ends ends = context.pair();
        Future<Integer> reading = context.blocked(() -> ends.a().read(10));
        context.see("write", () -> ends.b().readUpTo(ends.a().write(100_000)));
        ends.b().write(10);
        context.seeResult("read", reading);
    }

    @Scenario({SOCKETS, CHANNELS})
    static void anInterruptClosesOnlyAChannel(ScenarioContext context) throws IOException {
        Ends ends = context.pair();
        FutureTask<Integer> reading = new FutureTask<>(() -> ends.a().read(10));
        Thread reader = Tasks.start(reading);
        context.settle();
        reader.interrupt();
        context.settle();
        context.see("closed", ends.a().socket::isClosed);
        ends.b().write(10);
        context.seeResult("read", reading);

        Ends second = context.pair();
        context.seeResult("set beforehand", Tasks.call(() -> {
            Thread.currentThread().interrupt();
            return second.a().write(10);
        }));
    }

    @Scenario(CHANNELS)
    static void filesFollowAWrittenHeader(ScenarioContext context) throws IOException {
        Ends ends = context.pair();
        End writer = ends.a();
        FileChannel source = context.newFile();
        FileChannel target = context.newFile();
        source.write(End.BYTES.piece(writer.written + 10, FILE_BYTES, false));
        Future<Long> storing = Tasks.call(
                () -> ends.b().readUpTo(10) + target.transferFrom(ends.b().channel(), 0, FILE_BYTES));
        context.seeCarried("sent", FILE_BYTES, () -> {
            long sent = writer.write(10) + source.transferTo(0, 2_000_000, writer.channel());
            sent += writer.channel().write(source.map(FileChannel.MapMode.READ_ONLY, 2_000_000, 1_000_000));
            return sent + source.transferTo(3_000_000, 50, writer.channel());
        });
        context.see("past the end", () -> source.transferTo(FILE_BYTES, 50, writer.channel()));
        context.seeResult("stored", storing);
        ends.b().took(target.map(FileChannel.MapMode.READ_ONLY, 0, FILE_BYTES));
    }

    /** A link comes some milliseconds after a connection's first bytes, and finds these calls blocked in the kernel. */
    @Scenario(CHANNELS)
    static void callsThatBlockOnANewConnectionAreNeverShort(ScenarioContext context) throws IOException {
        int piece = SeededBytes.MAX_PIECE;
        for (boolean fromFile : new boolean[] {false, true}) {
            ServerSocket listener = context.listen();
            Ends ends = new Ends(context.connect(listener.getLocalSocketAddress()), context.accept(listener));
            End writer = ends.a();
            ByteBuffer[] pieces = new ByteBuffer[4];
            Arrays.setAll(pieces, i -> End.BYTES.piece(10 + (long) i * piece, piece, true));
            long length = (long) pieces.length * piece;
            FileChannel source = context.newFile();
            if (fromFile) {
                source.write(pieces);
            }
            Future<Integer> reading = context.blocked(() -> writer.read(10));
            Future<Long> writing = context.blocked(() -> writer.write(10)
                    + (fromFile
                            ? source.transferTo(0, length, writer.channel())
                            : writer.channel().write(pieces)));
            context.see("arrived", () -> ends.b().readUpTo(10 + length));
            context.seeResult("written", writing);
            writer.written += length;
            ends.b().write(10);
            context.seeResult("read", reading);
            context.use(ends);
        }
    }

    @Scenario({SOCKETS, CHANNELS})
    static void optionsAndAddressesAreTcps(ScenarioContext context) throws IOException {
        Ends ends = context.pair();
        Socket socket = ends.a().socket;
        socket.setKeepAlive(true);
        socket.setSendBufferSize(50_000);
        socket.setSoLinger(true, 3);
        context.see("options", () -> List.of(socket.getKeepAlive(), socket.getSendBufferSize(), socket.getSoLinger()));
        context.see(
                "addresses",
                () -> socket.getLocalSocketAddress().equals(ends.b().socket.getRemoteSocketAddress()));
    }

    @Scenario(CHANNELS)
    static void listenersShareAPort(ScenarioContext context) throws IOException {
        Selector selector = context.selector();
        SocketAddress address = context.options.address();
        for (int i = 0; i < 2; i++) {
            ServerSocketChannel listener = context.own(ServerSocketChannel.open());
            address = listener.setOption(StandardSocketOptions.SO_REUSEPORT, true)
                    .bind(address)
                    .getLocalAddress();
            listener.configureBlocking(false).register(selector, SelectionKey.OP_ACCEPT, listener.socket());
        }
        for (int i = 0; i < 4; i++) {
            End client = context.connect(address);
            selector.selectedKeys().clear();
            context.see("listeners ready", selector::select);
            Object listener = selector.selectedKeys().iterator().next().attachment();
            context.use(new Ends(
                    client,
                    new End(context.own(((ServerSocket) listener).getChannel().accept())
                            .socket())));
        }
    }

    @Scenario(MIXED)
    static void aDualStackListenerTakesMappedAddresses(ScenarioContext context) throws IOException {
        ServerSocket listener = context.own(new ServerSocket(0));
        String mapped = "::ffff:" + context.options.address().getAddress().getHostAddress();
        Ends ends = context.use(new Ends(
                context.connect(new InetSocketAddress(mapped, listener.getLocalPort())), context.accept(listener)));
        context.see("seen as IPv4", () -> ends.b().socket.getInetAddress() instanceof Inet4Address);
    }
}
