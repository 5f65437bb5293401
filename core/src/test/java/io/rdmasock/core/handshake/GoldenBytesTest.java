package io.rdmasock.core.handshake;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmasock.core.stats.Reason;
import java.net.InetSocketAddress;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;

/** Pins the layouts of docs/protocol.md. A change to any of them needs a new wire version. */
class GoldenBytesTest {
    private static final HexFormat HEX = HexFormat.of();
    private static final Offer OFFER = new Offer(
            new Ends(new InetSocketAddress("192.0.2.2", 0x9c40), new InetSocketAddress("2001:db8::1", 9092)), true);
    private static final String OFFER_BYTES = "52534f4b" + "01" + "01" + "0000" + "9c40" + "2384"
            + "00000000000000000000ffffc0000202" + "20010db8000000000000000000000001";

    @Test
    void offer() throws Refusal {
        assertThat(HEX.formatHex(OFFER.encode())).isEqualTo(OFFER_BYTES);
        assertThat(Offer.decode(HEX.parseHex(OFFER_BYTES + "00".repeat(12)))).isEqualTo(OFFER);
    }

    @Test
    void answers() throws Refusal {
        assertThat(HEX.formatHex(Answer.READY.encode())).isEqualTo("52534f4b01010000");
        assertThat(Answer.decode(HEX.parseHex("52534f4b01020000"))).isEqualTo(Answer.PENDING);
        assertThat(HEX.formatHex(Answer.refuse(Reason.MAX_LINKS))).isEqualTo("52534f4b01000e00");
        assertThatThrownBy(() -> Answer.decode(HEX.parseHex("52534f4b01000e00")))
                .hasMessageContaining("max-links");
    }

    @Test
    void anotherVersionIsRefusedByName() {
        assertThatThrownBy(() -> Offer.decode(HEX.parseHex("52534f4b07")))
                .hasMessage(Reason.OTHER_VERSION.text() + " (it has 7 and this one 1)");
    }

    @Test
    void commit() {
        assertThat(HEX.formatHex(
                        MoveReceiver.commit(new Nonce(1, 2), new Nonce(3, 4)).array()))
                .isEqualTo("0100000000000000" + "0200000000000000" + "0300000000000000" + "0400000000000000");
    }

    @Test
    void resume() {
        assertThat(HEX.formatHex(new Resume(0x0102, 0x0304).encode().array()))
                .isEqualTo("52534f4b4241434b" + "0201000000000000" + "0403000000000000");
    }
}
