package io.rdmasock.core.stream;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.core.link.Geometry;
import io.rdmasock.core.stats.Traffic;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Pins the frames of docs/protocol.md. A change to any of them needs a new wire version. */
class FrameBytesTest {
    private final SimulatedLink link = SimulatedLink.pair();
    private final Frames frames = new Frames(link);
    private final LinkSender sender = new LinkSender(frames, new Traffic(), Tuning.ONE_FRAME);

    private List<String> sent() {
        List<String> seen = new ArrayList<>();
        link.peer.tap = frame -> {
            byte[] bytes = new byte[frame.remaining()];
            frame.get(bytes);
            seen.add(HexFormat.of().formatHex(bytes));
        };
        while (link.deliver()) {}
        return seen;
    }

    @Test
    void data() {
        frames.setConsumed(0x0a0b);
        sender.send(new SimulatedPeer.Cursor(ByteBuffer.wrap("hi".getBytes(UTF_8))));
        assertThat(sent()).containsExactly("01000000" + "02000000" + "0b0a0000" + "6869");
    }

    @Test
    void control() {
        frames.send(new Control(FrameType.MARK, 1, 0x1234, 0));
        assertThat(sent())
                .containsExactly("05000000" + "00000000" + "00000000" + "0100000000000000" + "3412000000000000"
                        + "0000000000000000");
    }

    @Test
    void wrote() throws Violation {
        sender.send(new SimulatedPeer.Cursor(ByteBuffer.allocate(100)));
        sender.granted(new Control(FrameType.GRANT, 0x1000, 7, SimulatedLink.TINY.bulkBytes()));
        sender.send(new SimulatedPeer.Cursor(ByteBuffer.allocate(300)));
        assertThat(sent())
                .endsWith(
                        "02000000" + "00010000" + "00000000" + "00000000",
                        "02000000" + "2c000000" + "00000000" + "00010000");
    }

    @Test
    void geometries() {
        assertThat(Geometry.SHM).isEqualTo(new Geometry(1024, 128, 2 << 20, 128 << 10, 4096));
        assertThat(Geometry.RDMA).isEqualTo(new Geometry(64, 2112, 1 << 20, 128 << 10, 4096));
    }

    @Test
    void typeCodes() {
        assertThat(IntStream.rangeClosed(0, 15).mapToObj(code -> String.valueOf(FrameType.of((byte) code))))
                .containsExactly("null DATA WROTE ACK READY MARK ARMED DECLINE ABORT GO ASK GRANT PROBE LEFT BYE null"
                        .split(" ", -1));
    }
}
