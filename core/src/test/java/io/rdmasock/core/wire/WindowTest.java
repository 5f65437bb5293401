package io.rdmasock.core.wire;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class WindowTest {
    @Test
    void itsBytesFollowTheMessage() {
        byte[] message = new Window(128, 15 << 17).appendTo(new byte[] {9});
        assertThat(message).containsExactly(9, 7, 15);
        assertThat(Window.after(message, 1)).isEqualTo(new Window(128, 15 << 17));
    }

    @Test
    void theFirstReleasesPaddingOrNoneMeansTheSmallest() {
        assertThat(Window.after(new byte[56], Offer.BYTES)).isEqualTo(Window.SMALLEST);
        assertThat(Window.after(new byte[Offer.BYTES + 1], Offer.BYTES)).isEqualTo(Window.SMALLEST);
    }

    @Test
    void anyBytesGiveAWindowThatALinkCanHave() {
        for (int both = 0; both < 1 << 16; both++) {
            Window window = Window.after(new byte[] {(byte) (both >> 8), (byte) both}, 0);
            assertThat(Window.SMALLEST.fitsInto(window) && window.fitsInto(Window.LARGEST))
                    .isTrue();
            assertThat(Integer.bitCount(window.slots())).isOne();
        }
    }
}
