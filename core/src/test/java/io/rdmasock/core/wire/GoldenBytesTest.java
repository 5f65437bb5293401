package io.rdmasock.core.wire;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmasock.core.common.Reason;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;

/** Pins the layouts of docs/protocol.md. */
class GoldenBytesTest {
    private static final HexFormat HEX = HexFormat.of();
    private static final Offer OFFER = new Offer(
            new AddressPair(new InetSocketAddress("192.0.2.2", 0x9c40), new InetSocketAddress("2001:db8::1", 9092)),
            true,
            false);
    private static final String OFFER_BYTES = "52534f4b" + "03" + "01" + "0000" + "9c40" + "2384"
            + "00000000000000000000ffffc0000202" + "20010db8000000000000000000000001";

    @Test
    void offer() throws LinkRefusedException {
        assertThat(HEX.formatHex(OFFER.encode())).isEqualTo(OFFER_BYTES);
        assertThat(Offer.decode(HEX.parseHex(OFFER_BYTES + "00".repeat(12)))).isEqualTo(OFFER);
    }

    @Test
    void answers() throws LinkRefusedException {
        assertThat(HEX.formatHex(new Answer(false).encode())).isEqualTo("52534f4b03010000");
        assertThat(Answer.decode(HEX.parseHex("52534f4b03010000"))).isEqualTo(new Answer(false));
        assertThat(HEX.formatHex(Answer.refuse(Reason.MAX_LINKS))).isEqualTo("52534f4b03000e00");
        assertThatThrownBy(() -> Answer.decode(HEX.parseHex("52534f4b03000e00")))
                .hasMessageContaining("max-links");
    }

    @Test
    void sharedLinks() throws LinkRefusedException {
        Offer offer = new Offer(OFFER.addresses(), false, true);
        assertThat(HEX.formatHex(offer.encode())).startsWith("52534f4b03020000");
        assertThat(Offer.decode(offer.encode())).isEqualTo(offer);
        assertThat(HEX.formatHex(new Answer(true).encode())).isEqualTo("52534f4b03050000");
        assertThat(Answer.decode(HEX.parseHex("52534f4b03050000"))).isEqualTo(new Answer(true));
    }

    @Test
    void window() throws LinkRefusedException {
        Window window = new Window(128, 15 << 17);
        assertThat(HEX.formatHex(window.in(OFFER.encode()))).startsWith("52534f4b0301070f9c40");
        assertThat(HEX.formatHex(window.in(new Answer(false).encode()))).isEqualTo("52534f4b0301070f");
        assertThat(Window.of(HEX.parseHex("52534f4b0301070f"))).isEqualTo(window);
    }

    @Test
    void anotherVersionIsRefusedByName() {
        assertThatThrownBy(() -> Offer.decode(HEX.parseHex("52534f4b07")))
                .hasMessage(Reason.OTHER_VERSION.text() + " (it has 7 and this one 3)");
    }

    @Test
    void commit() {
        ByteBuffer bytes = ByteBuffer.allocate(Commit.BYTES).order(ByteOrder.LITTLE_ENDIAN);
        Commit.write(bytes, new Nonce().set(1, 2), new Nonce().set(3, 4));
        assertThat(HEX.formatHex(bytes.array()))
                .isEqualTo("0100000000000000" + "0200000000000000" + "0300000000000000" + "0400000000000000");
    }

    @Test
    void resume() {
        ByteBuffer bytes = ByteBuffer.allocate(Resume.BYTES).order(ByteOrder.LITTLE_ENDIAN);
        Resume.write(bytes, 0x0102, 0x0304);
        assertThat(HEX.formatHex(bytes.array()))
                .isEqualTo("52534f4b4241434b" + "0201000000000000" + "0403000000000000");
    }
}
