package io.rdmasock.core.wire;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmasock.core.common.Reason;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;

/** Pins the layouts of docs/protocol.md. Agents of every release rely on them. */
class GoldenBytesTest {
    private static final HexFormat HEX = HexFormat.of();
    private static final Offer OFFER = new Offer(
            new AddressPair(new InetSocketAddress("192.0.2.2", 0x9c40), new InetSocketAddress("2001:db8::1", 9092)),
            true,
            Features.NONE);
    private static final String OFFER_BYTES = "52534f4b" + "01" + "01" + "0000" + "9c40" + "2384"
            + "00000000000000000000ffffc0000202" + "20010db8000000000000000000000001";

    @Test
    void offer() throws LinkRefusedException {
        assertThat(HEX.formatHex(OFFER.encode())).isEqualTo(OFFER_BYTES);
        assertThat(Offer.decode(HEX.parseHex(OFFER_BYTES + "00".repeat(12)))).isEqualTo(OFFER);
    }

    @Test
    void thisReleaseOffersFlexibleBuffersAndAckWhenRead() {
        assertThat(HEX.formatHex(new Offer(OFFER.addresses(), true).encode())).startsWith("52534f4b01010005");
    }

    @Test
    void answers() throws LinkRefusedException {
        assertThat(HEX.formatHex(new Answer(true, Features.NONE).encode())).isEqualTo("52534f4b01010000");
        assertThat(Answer.decode(HEX.parseHex("52534f4b01020000"))).isEqualTo(new Answer(false, Features.NONE));
        assertThat(HEX.formatHex(Answer.refuse(Reason.MAX_LINKS))).isEqualTo("52534f4b01000e00");
        assertThatThrownBy(() -> Answer.decode(HEX.parseHex("52534f4b01000e00")))
                .hasMessageContaining("max-links");
    }

    @Test
    void featuresLieInTheBytesThatWerePadding() throws LinkRefusedException {
        Offer offer = new Offer(OFFER.addresses(), true, new Features(0x8106));
        String offerBytes = OFFER_BYTES.replaceFirst("0000", "8106");
        assertThat(HEX.formatHex(offer.encode())).isEqualTo(offerBytes).startsWith("52534f4b01018106");
        assertThat(Offer.decode(HEX.parseHex(offerBytes))).isEqualTo(offer);
        Answer answer = Answer.to(offer, true, new Features(0x8003));
        assertThat(HEX.formatHex(answer.encode())).isEqualTo("52534f4b01018002");
        assertThat(Answer.decode(answer.encode())).isEqualTo(answer);
    }

    @Test
    void anOfferWithoutFeaturesGetsAnAnswerWithoutAny() {
        Offer old = new Offer(OFFER.addresses(), true, Features.NONE);
        assertThat(HEX.formatHex(Answer.to(old, true, new Features(0xFFFF)).encode()))
                .isEqualTo("52534f4b01010000");
    }

    @Test
    void anotherVersionIsRefusedByName() {
        assertThatThrownBy(() -> Offer.decode(HEX.parseHex("52534f4b07")))
                .hasMessage(Reason.OTHER_VERSION.text() + " (it has 7 and this one 1)");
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
