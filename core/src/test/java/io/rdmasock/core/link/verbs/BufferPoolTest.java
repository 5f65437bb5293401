package io.rdmasock.core.link.verbs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmasock.bindings.libc.NativeException;
import io.rdmasock.core.common.Quota;
import io.rdmasock.core.wire.LinkRefusedException;
import java.nio.ByteBuffer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class BufferPoolTest extends OnSoftDevice {
    private static final int BYTES = 64 << 10;

    private final Quota pinned = new Quota(BYTES);
    private long context;
    private BufferPool pool;

    @BeforeEach
    void open() throws NativeException {
        context = openDevice();
        pool = new BufferPool(spy.ibv, context, pinned, false);
    }

    @AfterEach
    void close() {
        pool.close();
        spy.ibv.ibv_close_device(context);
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
        assertThat(spy.calls)
                .containsExactly(
                        "ibv_alloc_pd", "ibv_reg_mr", "ibv_dereg_mr", "ibv_reg_mr", "ibv_dereg_mr", "ibv_dealloc_pd");
    }

    @Test
    void aLeaseThatThrowsTakesNoQuota() {
        spy.throwOutOfMemoryIn("ibv_reg_mr");
        assertThatThrownBy(() -> pool.lease(BYTES, 0)).isInstanceOf(OutOfMemoryError.class);
        assertThat(pinned.used()).isZero();
    }
}
