package io.rdmasock.core.link.pipe;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.core.wire.FrameType;
import org.junit.jupiter.api.Test;

class StreamReuseTest {
    @Test
    void aJoinThatOvertakesTheListenersCloseOfItsNumberIsAccepted() {
        FakeLink listener = FakeLink.small();
        ScriptedStream old = listener.join();
        old.peer.close();
        listener.pollAsReactor();
        listener.afterRing = () -> {
            listener.peer().pipes.open().sendControl(FrameType.JOIN, 0);
            listener.pollAsReactor();
        };

        old.close();

        assertThat(listener.pipes.accept()).isNotNull();
    }
}
