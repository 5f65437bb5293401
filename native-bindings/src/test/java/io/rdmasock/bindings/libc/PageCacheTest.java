package io.rdmasock.bindings.libc;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.ByteBuffer;
import org.junit.jupiter.api.Test;

class PageCacheTest {
    private final ByteBuffer scratch = ByteBuffer.allocateDirect(PageCache.SCRATCH_BYTES);
    private final ByteBuffer target = ByteBuffer.allocateDirect(8);

    @Test
    void itReadsWhatTheFileHasIntoTheRange() throws NativeException {
        int fd = MemoryFile.holding("abcde".getBytes(UTF_8));
        try {
            assertThat(PageCache.read(fd, 2, target, 1, 6, scratch)).isEqualTo(3);
            assertThat(UTF_8.decode(target).toString()).isEqualTo("\0cde\0\0\0\0");
            assertThat(PageCache.read(fd, 5, target, 0, 8, scratch)).isZero();
        } finally {
            LibC.C.close(fd);
        }
    }

    @Test
    void aBadDescriptorIsLeftToTheCallerAndABadRangeIsRefused() {
        assertThat(PageCache.read(-1, 0, target, 0, 8, scratch)).isZero();
        assertThatThrownBy(() -> PageCache.read(-1, 0, target, 1, 8, scratch))
                .isInstanceOf(IndexOutOfBoundsException.class);
    }
}
