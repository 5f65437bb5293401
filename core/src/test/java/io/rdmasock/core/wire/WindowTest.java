package io.rdmasock.core.wire;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.core.common.Reason;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.Set;
import org.junit.jupiter.api.Test;

class WindowTest {
    @Test
    void onlyTheWindowsThatALinkCanHaveAreTaken() {
        Set<Window> taken = new HashSet<>();
        byte[] message = new byte[Answer.BYTES];
        for (int both = 0; both < 1 << 16; both++) {
            ByteBuffer.wrap(message).putShort(Offer.WINDOW, (short) both);
            try {
                taken.add(Window.of(message));
            } catch (LinkRefusedException refusal) {
                assertThat(refusal.why().reason()).isEqualTo(Reason.PROTOCOL_ERROR);
            }
        }
        assertThat(taken)
                .hasSize(3 * 19)
                .allMatch(window -> window.equals(Window.within(window.slots(), window.rendezvousBytes())));
    }
}
