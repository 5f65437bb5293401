package io.rdmasock.core.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.core.common.LinkKind;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A writer whose process ends while its reader is paused. TCP would lose none of its bytes. */
@ParameterizedClass
@EnumSource(LinkKind.class)
class VanishingWriterTest {
    enum LastCall {
        CLOSE,
        SHUTDOWN,
        EXIT
    }

    private final Simulation world;
    private final SimulatedPeer writer;
    private final SimulatedPeer reader;

    VanishingWriterTest(LinkKind kind) {
        world = Simulation.fullSize(kind).moved();
        writer = world.client;
        reader = world.server;
        // Most of a replay stays in the writer's kernel, where a reset would drop it.
        reader.tcp.receiveWindowBytes = 4096;
        writer.write(4096);
        world.quiesce();
        reader.read(4096);
        world.quiesce();
        world.pause(reader, true);
    }

    static Stream<Arguments> lastCallsAndSizes() {
        return Stream.of(LastCall.values())
                .flatMap(call -> Stream.of(100, 30_000, 100_000, 8 << 20)
                        .flatMap(bytes -> Stream.of(0, 2000, 10_000).map(millis -> Arguments.of(call, bytes, millis))));
    }

    /** The device gets no turn of its own. */
    private void writeUpTo(int bytes) {
        for (long end = writer.written + bytes;
                writer.written < end && writer.write((int) Math.min(4096, end - writer.written)); ) {}
    }

    private void vanishAndReadToTheEnd() {
        world.kill(writer);
        world.pass(1000);
        world.pause(reader, false);
        for (int reads = 0; !reader.sawEnd && !reader.readFailed; reads++) {
            assertThat(reads).isLessThan(10_000);
            world.quiesce();
            reader.read(4096);
        }
    }

    @ParameterizedTest
    @MethodSource("lastCallsAndSizes")
    void allThatWasWrittenBeforeTheLastCallArrives(LastCall call, int bytes, int millisBeforeIt) {
        writeUpTo(bytes);
        world.pass(millisBeforeIt);
        // By now the stream may be back on TCP.
        writeUpTo(bytes);
        switch (call) {
            case CLOSE -> writer.close();
            case SHUTDOWN -> writer.shutdownOutput();
            case EXIT -> {
                writer.stream.exit();
                writer.stream.finishExit();
            }
        }
        assertThat(writer.stream.tcpSendQueueBytes())
                .as("bytes that the kernel did not take at once")
                .isZero();
        vanishAndReadToTheEnd();
        assertThat(reader.read).isEqualTo(writer.written);
        assertThat(reader.readFailed).isFalse();
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 100, 100_000, 8 << 20})
    void aKilledWriterLosesNothingOnShmAndLittleOnRdma(int bytes) {
        writeUpTo(bytes);
        world.quiesce();
        long readersTcpBytes = reader.tcp.writtenBytes;
        vanishAndReadToTheEnd();
        if (world.peers.kind == LinkKind.SHM) {
            assertThat(reader.tcp.writtenBytes).as("the reader's bytes on TCP").isEqualTo(readersTcpBytes);
            assertThat(reader.read).isEqualTo(writer.written);
            assertThat(reader.readFailed).isFalse();
        } else {
            assertThat(reader.read).isGreaterThanOrEqualTo(writer.written - (64 << 10));
            assertThat(reader.readFailed).isTrue();
        }
    }

    @Test
    void aWriterThatIsKilledWithBytesUnreadEndsInAResetBehindItsBytes() {
        reader.write(10);
        writeUpTo(50_000);
        world.quiesce();
        vanishAndReadToTheEnd();
        assertThat(reader.read).isEqualTo(writer.written);
        assertThat(reader.readFailed).isTrue();
    }
}
