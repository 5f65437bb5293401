package io.rdmasock.core.handshake;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.net.InetSocketAddress;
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
    void anOfferIsRefusedOrMeansWhatItEncodesTo(@ForAll Random random) throws Refusal {
        InetSocketAddress end =
                new InetSocketAddress(random.nextBoolean() ? "192.0.2.1" : "2001:db8::1", random.nextInt(65536));
        byte[] bytes = damaged(new Offer(new Ends(end, end), random.nextBoolean()).encode(), random);
        Offer offer;
        try {
            offer = Offer.decode(bytes);
        } catch (Refusal refusal) {
            assertThat(bytes.length < Offer.BYTES || !new String(bytes, ISO_8859_1).startsWith("RSOK\1"))
                    .isTrue();
            return;
        }
        assertThat(Offer.decode(offer.encode())).isEqualTo(offer);
        assertThat(Arrays.copyOfRange(offer.encode(), 8, Offer.BYTES))
                .isEqualTo(Arrays.copyOfRange(bytes, 8, Offer.BYTES));
    }

    @Property(seed = SEED)
    void anAnswerIsAYesOnlyIfItSaysSo(@ForAll Random random) {
        byte[] bytes = damaged(Answer.PENDING.encode(), random);
        try {
            assertThat(bytes).startsWith(Arrays.copyOf(Answer.decode(bytes).encode(), 6));
        } catch (Refusal refusal) {
            assertThat(refusal.getMessage()).isNotEmpty();
        }
    }

    @Property(seed = SEED)
    void aResumeNeverAsksForANegativeOrHugeReplay(@ForAll long from, @ForAll long to, @ForAll int delivered) {
        long done = delivered & Integer.MAX_VALUE;
        Resume resume = Resume.decode(new Resume(from, to).encode(), done);
        if (resume != null) {
            assertThat(done - resume.from()).isBetween(0L, (long) Resume.MAX_REPLAY_BYTES);
            assertThat(resume.to() - done).isBetween(0L, (long) Resume.MAX_REPLAY_BYTES);
        }
    }
}
