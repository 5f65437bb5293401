package io.rdmasock.core.link.verbs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmasock.bindings.libc.NativeException;
import io.rdmasock.core.common.Quota;
import io.rdmasock.core.wire.LinkRefusedException;
import java.nio.ByteBuffer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class BufferPoolTest {
    private static final int BYTES = 64 << 10;

    private final FakeDevice fake = new FakeDevice();
    private final Quota pinned = new Quota(BYTES);
    private final BufferPool pool = new BufferPool(fake.ibv, fake.context.address(), pinned);

    BufferPoolTest() throws NativeException {}

    @AfterEach
    void close() {
        pool.close();
        fake.close();
    }

    @Test
    void aLeaseStartsOutBlankAndStaysWithinTheQuota() throws LinkRefusedException {
        RegisteredBuffer first = pool.lease(BYTES, 0);
        first.memory().putLong(BYTES - Long.BYTES, -1);
        assertThatThrownBy(() -> pool.lease(BYTES, 0)).hasMessageContaining("64 KiB of the 64 KiB allowed are in use");

        pool.giveBack(first);
        assertThat(pool.lease(BYTES, 0).memory().mismatch(ByteBuffer.allocate(BYTES)))
                .isEqualTo(-1);
    }

    @Test
    void nothingIsReleasedTwice() throws LinkRefusedException {
        RegisteredBuffer first = pool.lease(BYTES, 0);
        pool.giveBack(first);
        pool.lease(BYTES, 0);
        pool.giveBack(first);
        assertThat(pool.leasedBytes()).isEqualTo(BYTES);

        pool.close();
        pool.close();
        assertThat(pinned.used()).isZero();
        assertThat(fake.calls)
                .containsExactly(
                        "ibv_alloc_pd", "ibv_reg_mr", "ibv_dereg_mr", "ibv_reg_mr", "ibv_dereg_mr", "ibv_dealloc_pd");
    }

    @Test
    void aLeaseThatThrowsTakesNoQuota() {
        fake.failing = "ibv_reg_mr";
        assertThatThrownBy(() -> pool.lease(BYTES, 0)).isInstanceOf(OutOfMemoryError.class);
        assertThat(pinned.used()).isZero();
    }
}
