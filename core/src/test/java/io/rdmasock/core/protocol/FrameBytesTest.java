package io.rdmasock.core.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.core.link.LinkLayout;
import io.rdmasock.core.metrics.Traffic;
import io.rdmasock.core.wire.ControlFrame;
import io.rdmasock.core.wire.FrameLayout;
import io.rdmasock.core.wire.FrameType;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Pins the frames of docs/protocol.md. A change to any of them needs a new wire version. */
class FrameBytesTest {
    private final SimulatedLink link = SimulatedLink.pair();
    private final FrameChannel frames = new FrameChannel(link);
    private final LinkSender sender = new LinkSender(frames, link, new Traffic(), StreamConfig.ONE_FRAME);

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
        sender.send((Source) new SimulatedPeer.Cursor(ByteBuffer.wrap("hi".getBytes(UTF_8))));
        assertThat(sent()).containsExactly("01000000" + "02000000" + "0b0a0000" + "6869");
    }

    @Test
    void control() {
        frames.sendControl(FrameType.MARK, 1, 0x1234, 0);
        assertThat(sent())
                .containsExactly("05000000" + "00000000" + "00000000" + "0100000000000000" + "3412000000000000"
                        + "0000000000000000");
    }

    @Test
    void wrote() throws ProtocolViolation {
        sender.send((Source) new SimulatedPeer.Cursor(ByteBuffer.allocate(100)));
        ByteBuffer grant = ByteBuffer.allocate(FrameLayout.CONTROL_BODY_BYTES).order(ByteOrder.LITTLE_ENDIAN);
        grant.putLong(0x1000).putLong(7).putLong(SimulatedLink.TINY.rendezvousBytes());
        link.peer.grant();
        sender.lease.granted(new ControlFrame().readFrom(FrameType.GRANT, grant, 0));
        sender.send((Source) new SimulatedPeer.Cursor(ByteBuffer.allocate(300)));
        assertThat(sent())
                .endsWith(
                        "02000000" + "00010000" + "00000000" + "00000000",
                        "02000000" + "2c000000" + "00000000" + "00010000");
    }

    @Test
    void window() {
        sender.limitWindow(0x123);
        assertThat(sent()).containsExactly("10000000" + "00000000" + "00000000" + "2301000000000000" + "0".repeat(32));
    }

    @Test
    void layouts() {
        assertThat(LinkLayout.SHM).isEqualTo(new LinkLayout(1024, 128, 2 << 20, 128 << 10, 4096));
        assertThat(LinkLayout.RDMA).isEqualTo(new LinkLayout(64, 2112, 1 << 20, 128 << 10, 4096));
    }

    @Test
    void typeCodes() {
        assertThat(IntStream.rangeClosed(0, 25).mapToObj(code -> String.valueOf(FrameType.of((byte) code))))
                .containsExactly(
                        "null DATA WROTE ACK READY MARK ARMED DECLINE ABORT GO ASK GRANT PROBE LEFT BYE RELEASE WINDOW ACK_WHEN_READ PING PONG COUNT COUNTED COMPARED CUT DIGEST null"
                                .split(" ", -1));
    }
}
