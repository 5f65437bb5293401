package io.rdmasock.core.link.verbs;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.bindings.libc.LibC;
import io.rdmasock.bindings.libc.Memory;
import io.rdmasock.core.link.ZeroCopyWriter;
import java.nio.ByteBuffer;
import org.junit.jupiter.api.Test;

class RegistrationCacheTest extends WithTransport {
    private static final int BYTES = 1 << 20;

    private static ByteBuffer registerAndSelect(ZeroCopyWriter cache) {
        ByteBuffer buffer = ByteBuffer.allocateDirect(BYTES);
        assertThat(cache.select(buffer)).as("a buffer's first write").isNull();
        assertThat(cache.select(buffer)).isNotNull();
        return buffer;
    }

    @Test
    void anUnusedBufferIsGivenBackWhileAnotherIsBeingSent() throws Exception {
        VerbsLink link = (VerbsLink) dial("");
        ZeroCopyWriter cache = link.rendezvous().zeroCopy();
        long ofLink = pinned.used();
        ByteBuffer unused = registerAndSelect(cache);
        long ofBuffer = pinned.used() - ofLink;
        cache.deselect();
        ByteBuffer busy = registerAndSelect(cache);
        for (int i = 0; i < 250; i++) {
            link.review();
        }
        assertThat(pinned.used() - ofLink).isBetween((long) BYTES, ofBuffer * 3 / 2);
        cache.deselect();
        assertThat(cache.select(busy)).isNotNull();
        assertThat(cache.registrations()).isEqualTo(2);
        assertThat(cache.select(unused))
                .as("the write of a buffer that was forgotten")
                .isNull();
    }

    /** A read of that memory would crash this JVM. */
    @Test
    void aReviewReadsNoBufferSinceItsMemoryMayHaveBeenFreed() throws Exception {
        VerbsLink link = (VerbsLink) dial("");
        ZeroCopyWriter cache = link.rendezvous().zeroCopy();
        ByteBuffer freed = Memory.mapPages(BYTES);
        cache.select(freed);
        assertThat(cache.select(freed)).isNotNull();
        cache.deselect();
        assertThat(LibC.C.mprotect(Memory.addressOf(freed), BYTES, 0)).isZero();
        ByteBuffer busy = registerAndSelect(cache);

        link.review();

        assertThat(cache.select(busy)).isNotNull();
        assertThat(cache.registrations()).isEqualTo(2);
    }

    @Test
    void onlySoftwareIwarpHasNoZeroCopy() throws Exception {
        useIwarp();
        assertThat(dial("iwarp-port=7471").rendezvous().zeroCopy()).isNotNull();
        start();
        shell("softnic vendor=0x626D74");
        assertThat(dial("iwarp-port=7471").rendezvous().zeroCopy()).isNull();
    }
}
