package io.rdmasock.core.link.pipe;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmasock.bindings.libc.Memory;
import io.rdmasock.bindings.libc.NativeException;
import io.rdmasock.bindings.libc.NonTemporalCopy;
import io.rdmasock.core.engine.SharedRuntime;
import io.rdmasock.core.link.ByteQueue;
import java.nio.ByteBuffer;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Which stores a link uses depends on the machine, so the non-temporal ones are tried here whatever it is. */
@EnabledOnOs(architectures = "amd64")
class RendezvousCopierTest {
    private static final int TARGET_BYTES = 256 << 10;

    private final NonTemporalCopy copy = requireNonNull(NonTemporalCopy.INSTANCE);
    private final RendezvousCopier copier = new RendezvousCopier(copy, SharedRuntime.ENVIRONMENT);
    private final ByteBuffer pipe = Memory.mapPages(TARGET_BYTES);

    RendezvousCopierTest() throws NativeException {
        SharedRuntime.ENVIRONMENT.prepare();
    }

    @AfterEach
    void free() {
        copier.rest();
        Memory.unmap(pipe);
    }

    @ParameterizedTest
    @CsvSource({"0,1", "0,64", "64,65", "4096,16384", "4096,16385", "128,100001", "131072,131072", "7,16384", "63,70"})
    void aNonTemporalCopyWritesItsRangeAndNothingElse(int offset, int length) {
        byte[] bytes = new byte[length];
        new Random(length).nextBytes(bytes);
        ByteQueue source = new ByteQueue(SharedRuntime.ENVIRONMENT);
        source.takeFrom(ByteBuffer.wrap(bytes), 0, length);

        copier.copyThroughStaging(copy, pipe, offset, length, source);

        assertThat(source.remaining()).isZero();
        assertThat(pipe.mismatch(ByteBuffer.allocate(TARGET_BYTES).put(offset, bytes)))
                .isEqualTo(-1);
    }

    @ParameterizedTest
    @CsvSource({"0,0", "0,63", "16,64"})
    void theMachineCodeGetsOnlyWholeLines(int offset, int length) {
        assertThatThrownBy(() -> copy.copy(pipe, 0, pipe, offset, length)).hasMessageContaining("whole cache lines");
    }

    @ParameterizedTest
    @CsvSource({"4096,-64,64", "4096,262080,128", "4096,0,-64", "64,0,128"})
    void theMachineCodeGetsOnlyRangesWithinBothBuffers(int sourceBytes, int offset, int length) {
        assertThatThrownBy(() -> copy.copy(pipe.slice(0, sourceBytes), 0, pipe, offset, length))
                .isInstanceOf(IndexOutOfBoundsException.class);
    }
}
