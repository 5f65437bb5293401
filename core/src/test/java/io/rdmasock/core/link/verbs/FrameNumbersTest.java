package io.rdmasock.core.link.verbs;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class FrameNumbersTest {
    private final FrameNumbers sender = new FrameNumbers();
    private final FrameNumbers receiver = new FrameNumbers();

    @Test
    void nothingIsTakenFromARepeatedFrameOn() {
        byte last = 0;
        for (int i = 0; i < 1000; i++) {
            last = sender.nextToSend();
            assertThat(receiver.take(last)).isTrue();
        }
        assertThat(receiver.take(last)).isFalse();
        sender.nextToSend();
        assertThat(receiver.take(sender.nextToSend())).isFalse();
    }

    @Test
    void zeroIsANumberLikeAnyOther() {
        assertThat(receiver.take((byte) 0)).isTrue();
        assertThat(receiver.take((byte) 0)).isFalse();
    }
}
