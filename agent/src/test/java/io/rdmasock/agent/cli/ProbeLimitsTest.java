package io.rdmasock.agent.cli;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmasock.core.config.Policy;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Numbers from a peer are checked before they size anything. */
class ProbeLimitsTest {
    private interface Sender {
        void send(Probe probe) throws IOException;
    }

    /** Returns the receiving end of a connection on which all has been sent. */
    private static Probe receiving(Sender sender) throws IOException {
        try (ServerSocketChannel listener =
                        ServerSocketChannel.open().bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
                Probe peer = new Probe(SocketChannel.open(listener.getLocalAddress()))) {
            sender.send(peer);
            return new Probe(listener.accept());
        }
    }

    @ParameterizedTest
    @CsvSource({"1,-1,1", "1,0,1", "1,1025,1", "2,1024,-1", "2,1024,9223372036854775807", "3,2147483647,0"})
    void aRequestOutOfRangeIsRefused(byte kind, int size, long count) throws IOException {
        try (Probe probe = receiving(peer -> peer.send(Probe.encodeRequest(kind, size, count)))) {
            assertThatThrownBy(new ProbeResponder(probe, null, 1024)::answerMeasurements)
                    .hasMessage("the client asked for " + count + " messages of " + size + " bytes");
        }
    }

    @Test
    void aReportWithTooManyItemsIsRefused() throws IOException {
        try (Probe probe = receiving(peer -> peer.sendInt(Integer.MAX_VALUE))) {
            assertThatThrownBy(() -> EndReport.readFrom(probe))
                    .hasMessageContaining("2147483647 as its number of facts");
        }
    }

    @ParameterizedTest
    @CsvSource({"true,2,an unknown perftest", "LATENCY,3600,3600 as perftest's seconds"})
    void theClientChoosesNoProgramAndNoLongRun(String program, int seconds, String error) throws IOException {
        try (Probe probe = receiving(peer -> {
            peer.sendText(program);
            peer.sendInt(seconds);
        })) {
            assertThatThrownBy(() -> Perftest.serve(probe, "", Policy.PLAIN_TCP))
                    .hasMessageContaining(error);
        }
    }
}
