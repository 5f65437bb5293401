package io.rdmasock.core.link.pipe;

import static io.rdmasock.bindings.libc.LibcConstants.POLLIN;
import static io.rdmasock.bindings.libc.LibcConstants.POLLOUT;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.core.common.LinkKind;
import io.rdmasock.core.link.LinkStream;
import io.rdmasock.core.link.Source;
import io.rdmasock.core.link.simulation.Cursor;
import io.rdmasock.core.link.simulation.Flow;
import io.rdmasock.core.link.simulation.SimulatedPeers;
import io.rdmasock.core.link.simulation.SimulatedShmLink;
import io.rdmasock.core.wire.FrameType;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Pins the shared memory of docs/protocol.md. A change to it needs a new wire version. */
class PipeBytesTest {
    private static final PipeLayout TINY = SimulatedShmLink.TINY;

    private final SimulatedPeers peers = new SimulatedPeers(1, LinkKind.SHM);

    private String hex(int index, int length) {
        byte[] bytes = new byte[length];
        ((SimulatedShmLink) peers.newest()).memory.get(index, bytes);
        return HexFormat.of().formatHex(bytes);
    }

    @Test
    void segment() {
        PipeLayout shm = PipeLayout.SHM;
        assertThat(shm).isEqualTo(new PipeLayout(1024, 1344, 2048, 65_536));
        assertThat(List.of(shm.readyMap(true, 0), shm.readyMap(true, 1), shm.readyMap(false, 0)))
                .containsExactly(0, 0x100, 0x8000);
        assertThat(List.of(shm.successor(true, 1), shm.successor(true, 2), shm.successor(false, 1)))
                .containsExactly(0x1_0000, 0x1_0004, 0x1_2000);
        assertThat(List.of(shm.slot(true, 0), shm.slot(false, 0), shm.slot(true, 1)))
                .containsExactly(0x1_4000, 0x1_4800, 0x1_5000);
        assertThat(List.of(shm.block(true, 1), shm.block(true, 2), shm.block(false, 1), shm.bytes()))
                .containsExactly(0x42_0000, 0x43_0000, 0x842_0000, 0x1042_0000);
    }

    @Test
    void slotAndTable() {
        peers.eagerLimit = 100;
        Flow flow = peers.join();
        flow.reversed().write(3);
        flow.reversed().readAll();
        flow.write(5);
        flow.readAll();
        flow.writer.write((Source) new Cursor(ByteBuffer.wrap("h".repeat(48).getBytes(UTF_8))));
        flow.writer.write((Source) new Cursor(ByteBuffer.wrap("b".repeat(129).getBytes(UTF_8))));
        flow.writer.sendControl(FrameType.MARK, 1, 0x1234, -2);
        flow.writer.arm(POLLIN, LinkStream.NO_BELL, true);
        flow.writer.arm(POLLOUT, 5, false);
        flow.writer.close();

        int slot = TINY.slot(true, 0);
        assertThat(hex(slot, 12)).isEqualTo("0300000000000000" + "01000000");
        assertThat(hex(slot + 160, 32))
                .isEqualTo("0500000000000000" + "0100000000000000" + "3412000000000000" + "feffffffffffffff");
        assertThat(hex(slot + 640, 36))
                .isEqualTo("b600000000000000" + "8100000000000000" + "0500000000000000" + "00000000" + "01000000"
                        + "02000080");
        ByteBuffer memory = ((SimulatedShmLink) peers.newest()).memory;
        assertThat(memory.getInt(slot + 676) & 0x1FF).isEqualTo(0x100);
        assertThat(memory.getInt(slot + 680) & 0x1FF).isEqualTo(6);
        assertThat(hex(slot + 688, 8)).isEqualTo("0300000000000000");
        assertThat(hex(slot + 704, 48)).isEqualTo("68".repeat(48));
        assertThat(hex(TINY.successor(true, 1), 4)).isEqualTo("02000000");
        assertThat(hex(TINY.block(true, 2), 2)).isEqualTo("6200");
    }

    @Test
    void aMessageThatFollowsAnAnswerLiesBesideItsCount() {
        Flow flow = peers.join();
        for (String message : List.of("a", "b", "c")) {
            flow.writer.write((Source) new Cursor(ByteBuffer.wrap(message.getBytes(UTF_8))));
            flow.reader.poll();
            assertThat(flow.reader.read(ByteBuffer.allocate(8))).isOne();
            flow.reversed().write(3);
        }

        assertThat(hex(TINY.slot(true, 0) + 704, 2)).startsWith("63").doesNotEndWith("62");
    }

    @Test
    void readyMap() {
        peers.openLink();
        int map = TINY.readyMap(false, 2);
        new ReadyMap((PipeLink) peers.newest().peer.link(), 2).beginSleep(7);
        assertThat(hex(map, 8)).isEqualTo("00000000" + "07000000");
        ((PipeLink) peers.newest().link()).ring(2, 67, true);
        assertThat(hex(map, 8)).isEqualTo("04000000" + "00000000");
        assertThat(hex(map + 64, 12)).isEqualTo("00000000" + "00000000" + "08000000");
    }
}
