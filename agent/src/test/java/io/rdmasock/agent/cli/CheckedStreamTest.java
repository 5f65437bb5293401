package io.rdmasock.agent.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import org.junit.jupiter.api.Test;

/** The check of a selftest's streams, against an echo that is made of a buffer. */
class CheckedStreamTest {
    private static final int SIZE = 300_001;

    private final StreamContent content = new StreamContent(SIZE);
    private final ByteBuffer echoed = ByteBuffer.allocate(SIZE);

    private final ApiSocket echo = new ApiSocket() {
        @Override
        void connect(InetSocketAddress server) {}

        @Override
        SocketAddress localAddress() {
            return new InetSocketAddress(0);
        }

        @Override
        void write(ByteBuffer request) {
            request.position(request.limit());
        }

        @Override
        void writeContent(StreamContent source, long position, int length) {
            echoed.clear().put(source.piece(position, length, true)).flip();
        }

        @Override
        int read(ByteBuffer buffer) {
            int count = Math.min(buffer.remaining(), echoed.remaining());
            buffer.put(echoed.slice(echoed.position(), count));
            echoed.position(echoed.position() + count);
            return count == 0 ? -1 : count;
        }

        @Override
        public void close() {}
    };

    private final CheckedStream stream = new CheckedStream(echo, content, 17);

    @Test
    void aFaithfulEchoPassesBeyondTheContentsPeriod() throws IOException {
        for (int i = 0; i < 10; i++) {
            stream.exchange(SIZE);
        }
        assertThat(stream.checkedBytes()).isEqualTo(10L * SIZE);
    }

    @Test
    void oneChangedBitIsFound() throws IOException {
        stream.sendBurst(SIZE);
        echoed.put(200_000, (byte) (echoed.get(200_000) ^ 1));
        assertThatThrownBy(stream::checkAnswer).hasMessage("byte 200000 of the stream came back changed");
    }

    @Test
    void aRepeatedMessageIsFound() throws IOException {
        stream.exchange(SIZE);
        stream.sendBurst(SIZE);
        echo.writeContent(content, 17, SIZE);
        assertThatThrownBy(stream::checkAnswer).hasMessageContaining("came back changed");
    }

    @Test
    void aStreamThatEndsEarlyIsFound() throws IOException {
        stream.sendBurst(SIZE);
        echoed.limit(SIZE - 1);
        assertThatThrownBy(stream::checkAnswer).hasMessage("the stream ended after 300000 of 300001 bytes");
    }
}
