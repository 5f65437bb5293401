package io.rdmasock.testapps.apps.conformance;

import static io.rdmasock.testapps.apps.conformance.ScenarioContext.SocketTypes.CHANNELS;
import static java.nio.channels.FileChannel.MapMode.READ_WRITE;
import static java.nio.charset.StandardCharsets.US_ASCII;

import io.rdmasock.testapps.apps.Tasks;
import io.rdmasock.testapps.apps.conformance.Conformance.Scenario;
import io.rdmasock.testapps.apps.conformance.ScenarioContext.Ends;
import java.io.IOException;
import java.net.ServerSocket;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.SocketChannel;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Future;

/** Buffers that are unusual or unusable. After each, the connection has to go on working. */
final class Buffers {
    private static final int PAGE_BYTES = 64 << 10;
    private static final int FIRST_JDK_WITH_ARENAS = 22;

    private Buffers() {}

    @Scenario(CHANNELS)
    static void aGatheringWriteNamesABufferTwice(ScenarioContext context) throws IOException {
        Ends ends = context.pair();
        for (boolean blocking : new boolean[] {true, false}) {
            ends.a().channel().configureBlocking(blocking);
            ByteBuffer comma = text("x,").position(1);
            ByteBuffer[] parts = {text("one"), comma, text("two"), comma};
            context.see("write", () -> ends.a().channel().write(parts));
            context.see("positions", () -> positions(parts));
            context.see("read", () -> readText(ends.b(), 8));
        }
        context.use(ends);
    }

    /** The new connection is on TCP when the write starts, and may move while the write is blocked. */
    @Scenario(CHANNELS)
    static void aBlockingWriteIsNeverShortWithARepeatedBuffer(ScenarioContext context) throws IOException {
        for (boolean direct : new boolean[] {false, true}) {
            ServerSocket listener = context.listen();
            Ends fresh = new Ends(context.connect(listener.getLocalSocketAddress()), context.accept(listener));
            for (Ends ends : List.of(fresh, context.pair())) {
                ByteBuffer[] parts = new ByteBuffer[12];
                Arrays.fill(parts, End.BYTES.piece(0, 700_005, direct).position(5));
                Future<Long> writing = Tasks.call(() -> ends.a().channel().write(parts));
                context.settle();
                context.see("read", () -> readRepeats(ends.b(), parts.length * 700_000L, 700_000));
                context.seeResult("write", writing);
                context.see("position", parts[0]::position);
                context.use(ends);
            }
        }
    }

    @Scenario(CHANNELS)
    static void aPartialWriteLeavesARepeatedBufferAtItsLastMention(ScenarioContext context) throws IOException {
        for (boolean direct : new boolean[] {false, true}) {
            Ends ends = context.pair();
            ByteBuffer[] parts = new ByteBuffer[200];
            Arrays.fill(parts, End.BYTES.piece(0, 100_005, direct).position(5));
            ends.a().channel().configureBlocking(false);
            long count = ends.a().channel().write(parts);
            context.see("partial", () -> count > 100_000 && count < parts.length * 100_000L);
            context.see("exact", () -> parts[0].position() == 5 + (count - 1) % 100_000 + 1);
            context.see("arrived", () -> readRepeats(ends.b(), count, 100_000) == count);
        }
    }

    /** Expects the seeded stream's bytes from offset 5, starting again after every {@code period} bytes. */
    private static long readRepeats(End reader, long total, int period) throws IOException {
        long count = 0;
        while (count < total) {
            byte[] bytes = reader.socket.getInputStream().readNBytes((int) Math.min(period, total - count));
            if (bytes.length == 0) {
                break;
            }
            End.BYTES.check(5, ByteBuffer.wrap(bytes));
            count += bytes.length;
        }
        return count;
    }

    @Scenario(CHANNELS)
    static void aScatteringReadNamesABufferTwice(ScenarioContext context) throws IOException {
        Ends ends = context.pair();
        for (boolean direct : new boolean[] {true, false}) {
            for (String message : List.of("abc", "abcdefgh", "abcdefghijkl")) {
                ByteBuffer twice = direct ? ByteBuffer.allocateDirect(4) : ByteBuffer.allocate(4);
                ByteBuffer[] rooms = {twice, ByteBuffer.allocate(2), twice, ByteBuffer.allocate(9)};
                ends.a().channel().write(text(message));
                context.awaitAvailable(ends.b(), message.length());
                context.see("read", () -> ends.b().channel().read(rooms));
                context.see("positions", () -> positions(rooms));
                context.see("holds", () -> US_ASCII.decode(twice.flip()));
            }
        }
        context.use(ends);
    }

    @Scenario(CHANNELS)
    static void nullAndReadOnlyBuffersAreRefusedBeforeAnyByteMoves(ScenarioContext context) throws IOException {
        Ends ends = context.pair();
        SocketChannel channel = ends.a().channel();
        ends.b().write(10);
        ByteBuffer good = ByteBuffer.allocate(4);
        ByteBuffer[] withNull = new ByteBuffer[2];
        withNull[0] = good;
        context.seeMisuse("write null", () -> channel.write(withNull));
        context.seeMisuse("read null", () -> channel.read(withNull));
        context.see("read-only", () -> channel.read(new ByteBuffer[] {good, good.asReadOnlyBuffer()}));
        context.see("position", good::position);
        context.see("write read-only", () -> channel.write(text("abc").asReadOnlyBuffer()));
        context.see("read", () -> readText(ends.b(), 3) + ends.a().readUpTo(10));
        context.use(ends);
    }

    @Scenario(CHANNELS)
    static void oneWriteTakesALimitedNumberOfBuffers(ScenarioContext context) throws IOException {
        Ends ends = context.pair();
        ByteBuffer[] parts = new ByteBuffer[1100];
        Arrays.setAll(parts, i -> End.BYTES.piece(ends.a().written + i, 1, false));
        context.see("arrived", () -> ends.b().readUpTo(ends.a().channel().write(parts)));
    }

    @Scenario(CHANNELS)
    static void buffersOfClosedAndForeignArenasAreRefused(ScenarioContext context) throws Exception {
        if (Runtime.version().feature() < FIRST_JDK_WITH_ARENAS) {
            return;
        }
        Ends ends = context.pair();
        SocketChannel channel = ends.a().channel();
        ends.b().write(10);
        ByteBuffer closed;
        try (AutoCloseable arena = newArena("ofShared")) {
            closed = allocate(arena, 8);
        }
        ByteBuffer foreign = Tasks.await(Tasks.call(() -> allocate(newArena("ofConfined"), 8)));
        for (ByteBuffer bad : List.of(closed, foreign)) {
            ByteBuffer[] two = {ByteBuffer.allocate(4), bad};
            context.seeMisuse("write", () -> channel.write(bad));
            context.seeMisuse("gather", () -> channel.write(two));
            context.seeMisuse("read", () -> channel.read(bad));
            context.seeMisuse("scatter", () -> channel.read(two));
            context.see("positions", () -> positions(two));
        }
        context.see("unread", () -> ends.a().readUpTo(10));
        try (AutoCloseable arena = newArena("ofShared")) {
            ByteBuffer open = allocate(arena, 8).put(ends.a().next(8)).flip();
            ends.a().written += channel.write(open);
            context.see("open arena", () -> ends.b().readUpTo(8));
        }
        context.use(ends);
    }

    /** Uses reflection, since this is compiled for Java 17. */
    private static AutoCloseable newArena(String kind) throws ReflectiveOperationException {
        return (AutoCloseable)
                Class.forName("java.lang.foreign.Arena").getMethod(kind).invoke(null);
    }

    private static ByteBuffer allocate(AutoCloseable arena, long bytes) throws ReflectiveOperationException {
        Object segment = Class.forName("java.lang.foreign.Arena")
                .getMethod("allocate", long.class)
                .invoke(arena, bytes);
        return (ByteBuffer) Class.forName("java.lang.foreign.MemorySegment")
                .getMethod("asByteBuffer")
                .invoke(segment);
    }

    @Scenario(CHANNELS)
    static void aTruncatedMappingSendsAndConsumesNothing(ScenarioContext context) throws IOException {
        Ends ends = context.pair();
        SocketChannel channel = ends.a().channel();
        FileChannel file = context.newFile();
        ByteBuffer mapped = file.map(READ_WRITE, 0, 5 * PAGE_BYTES);
        file.truncate(PAGE_BYTES);
        ends.b().write(100);
        context.awaitAvailable(ends.a(), 100);
        for (int length : new int[] {1, 64, 4 * PAGE_BYTES}) {
            ByteBuffer gone = mapped.slice(PAGE_BYTES, length);
            ByteBuffer[] two = {text("header"), gone};
            context.see("write", () -> channel.write(gone.asReadOnlyBuffer()));
            context.see("gather", () -> channel.write(two));
            context.see("read", () -> channel.read(gone));
            context.see("scatter", () -> channel.read(new ByteBuffer[] {gone, ByteBuffer.allocate(9)}));
            context.see("positions", () -> positions(two));
        }
        context.see("into the part that is left", () -> channel.read(mapped));
        ends.a().took(mapped.flip());
        context.use(ends);
    }

    private static ByteBuffer text(String text) {
        return ByteBuffer.wrap(text.getBytes(US_ASCII));
    }

    private static String readText(End reader, int length) throws IOException {
        reader.socket.setSoTimeout(20_000);
        return new String(reader.socket.getInputStream().readNBytes(length), US_ASCII);
    }

    private static List<Integer> positions(ByteBuffer[] buffers) {
        return Arrays.stream(buffers).map(ByteBuffer::position).toList();
    }
}
