package io.rdmasock.core.link.shm;

import static io.rdmasock.bindings.libc.LibcConstants.POLLIN;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmasock.bindings.libc.LibC;
import io.rdmasock.bindings.libc.PollSet;
import io.rdmasock.bindings.libc.UnixConnection;
import io.rdmasock.bindings.libc.UnixListener;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.config.ConfigException;
import io.rdmasock.core.engine.Await;
import io.rdmasock.core.engine.EngineFixture;
import io.rdmasock.core.engine.TestEnd;
import io.rdmasock.core.wire.Answer;
import io.rdmasock.core.wire.Features;
import java.io.IOException;
import java.net.ConnectException;
import org.junit.jupiter.api.Test;

/** A mock listener answers a real engine's offers. The engine may have one link, so a leak of its quota shows. */
class UnofferedFeaturesTest {
    private static final Features UNKNOWN_FEATURE = new Features(1 << 15);

    @Test
    void anAnswerWithAFeatureThatWasNotOfferedIsRefusedAndGivesItsQuotaBack() throws ConfigException, IOException {
        try (EngineFixture fixture = new EngineFixture("set max-links 1\nconnect * * mode=require");
                UnixListener listener =
                        new UnixListener(ShmTransport.name(fixture.address.getAddress(), fixture.address.getPort()))) {
            TestEnd refused = fixture.connectClient();
            try (UnixConnection link = answerNextOffer(listener, UNKNOWN_FEATURE)) {
                assertConnectFails(refused, Reason.PROTOCOL_ERROR);
                Await.until("the connector closes the link", () -> !link.drainSignals());
            }

            TestEnd accepted = fixture.connectClient();
            try (UnixConnection link = answerNextOffer(listener, Features.NONE)) {
                Await.until("the connect completes", accepted.connection.operations::mayFinishConnect);
                assertConnectFails(fixture.connectClient(), Reason.MAX_LINKS);
                assertThat(link.drainSignals()).as("the accepted link is open").isTrue();
            }
        }
    }

    private static void assertConnectFails(TestEnd client, Reason reason) {
        assertThatThrownBy(() -> Await.until("the connect ends", client.connection.operations::mayFinishConnect))
                .isInstanceOf(ConnectException.class)
                .hasMessageContaining(reason.text());
    }

    private static UnixConnection answerNextOffer(UnixListener listener, Features features) throws IOException {
        awaitInput(listener.fd());
        UnixConnection connector = listener.accept();
        awaitInput(connector.fd());
        connector.receive(64);
        int file = Segment.createFile();
        connector.send(new Answer(true, features).encode(), file);
        LibC.C.close(file);
        return connector;
    }

    private static void awaitInput(int fd) {
        try (PollSet poll = new PollSet(1)) {
            poll.set(0, fd, POLLIN);
            poll.await((int) Await.HANG_MILLIS);
            assertThat(poll.ready(0)).as("an offer arrives").isNotZero();
        }
    }
}
