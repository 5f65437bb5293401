package io.rdmasock.core.metrics;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.core.common.Log;
import io.rdmasock.core.link.Grant;
import io.rdmasock.core.wire.Nonce;
import java.nio.ByteBuffer;
import org.junit.jupiter.api.Test;

class SecretsTest {
    @Test
    void keysAndAddressesHaveNoText() {
        assertThat(new Grant(ByteBuffer.allocate(1), 0x7f00_1234L, 4711) + " " + new Nonce().set(4711, 4711))
                .isEqualTo("Grant Nonce");
    }

    @Test
    void aRepeatedWarningIsCounted() {
        Log.once("a test", "the first");
        Log.once("a test", "the second");
        assertThat(Log.warnings()).containsEntry("the first", 2L).doesNotContainKey("the second");
    }

    @Test
    void textCannotStartLinesOrSteerATerminal() {
        assertThat(Json.of("a\n\u001b[2J\u202e\"")).isEqualTo("\"a??[2J?\\\"\"");
    }
}
