package io.rdmasock.core.wire;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class OfferPropertiesTest {
    private static final String SEED = "1";

    private static byte[] damaged(byte[] valid, Random random) {
        byte[] bytes = Arrays.copyOf(valid, random.nextBoolean() ? valid.length : random.nextInt(2 * valid.length));
        for (int flips = random.nextInt(8); flips > 0 && bytes.length > 0; flips--) {
            bytes[random.nextInt(bytes.length)] = (byte) random.nextInt();
        }
        return bytes;
    }

    @Property(seed = SEED)
    void anOfferIsRefusedOrMeansWhatItEncodesTo(@ForAll Random random) throws LinkRefusedException {
        InetSocketAddress end =
                new InetSocketAddress(random.nextBoolean() ? "192.0.2.1" : "2001:db8::1", random.nextInt(65536));
        byte[] bytes = damaged(new Offer(new AddressPair(end, end), random.nextBoolean()).encode(), random);
        Offer offer;
        try {
            offer = Offer.decode(bytes);
        } catch (LinkRefusedException refusal) {
            assertThat(bytes.length < Offer.BYTES || !new String(bytes, ISO_8859_1).startsWith("RSOK\2"))
                    .isTrue();
            return;
        }
        assertThat(Offer.decode(offer.encode())).isEqualTo(offer);
        assertThat(Arrays.copyOfRange(offer.encode(), 8, Offer.BYTES))
                .isEqualTo(Arrays.copyOfRange(bytes, 8, Offer.BYTES));
    }

    @Property(seed = SEED)
    void anAnswerIsAYesOnlyIfItSaysSo(@ForAll Random random) {
        byte[] bytes = damaged(new Answer(false).encode(), random);
        try {
            assertThat(bytes).startsWith(Arrays.copyOf(Answer.decode(bytes).encode(), 6));
        } catch (LinkRefusedException refusal) {
            assertThat(refusal.getMessage()).isNotEmpty();
        }
    }

    @Property(seed = SEED)
    void aResumeNeverAsksForANegativeOrHugeReplay(@ForAll long from, @ForAll long to, @ForAll int delivered) {
        long done = delivered & Integer.MAX_VALUE;
        ByteBuffer resume = ByteBuffer.allocate(Resume.BYTES).order(ByteOrder.LITTLE_ENDIAN);
        Resume.write(resume, from, to);
        if (Resume.isValid(resume, done)) {
            assertThat(done - Resume.from(resume)).isBetween(0L, (long) Resume.MAX_REPLAY_BYTES);
            assertThat(Resume.to(resume) - done).isBetween(0L, (long) Resume.MAX_REPLAY_BYTES);
        }
    }
}
