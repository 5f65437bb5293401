package io.rdmasock.core.connection;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.core.wait.HeldWrites;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A write that a thread holds back on some link goes out before that thread can wait on any connection. */
class HeldWritesTest {
    private interface Call {
        void make() throws IOException;
    }

    private static void assertFlushes(Call call) throws IOException {
        AtomicInteger flushes = new AtomicInteger();
        Runnable flush = flushes::incrementAndGet;
        int entry = HeldWrites.OF_PROCESS.add(flush);
        try {
            call.make();
        } finally {
            HeldWrites.OF_PROCESS.remove(entry, flush);
        }
        assertThat(flushes).hasPositiveValue();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void beforeAReadACountOrAClose(boolean isOnLink) throws IOException {
        try (ConnectionPair pair = new ConnectionPair(ConnectionPair.NO_SPIN)) {
            if (isOnLink) {
                pair.link();
            }
            pair.peer.send("a");
            assertFlushes(() -> pair.local.receive(1));
            assertFlushes(pair.local.connection.operations::available);
            assertFlushes(pair.local::close);
        }
    }

    @Test
    void aThreadHoldsWritesOnOneLinkAtATime() {
        Runnable first = () -> {};
        int entry = HeldWrites.OF_PROCESS.add(first);
        assertThat(HeldWrites.OF_PROCESS.add(first)).isEqualTo(entry);
        assertThat(HeldWrites.OF_PROCESS.add(() -> {})).isEqualTo(HeldWrites.NO_ENTRY);
        HeldWrites.OF_PROCESS.remove(entry, first);
    }
}
