package io.rdmasock.bindings.libc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MemoryTest {
    private static final int BYTES = 256 << 10;

    private final ByteBuffer pages = Memory.reservePages(BYTES);
    private final byte[] expected = new byte[BYTES];

    MemoryTest() throws NativeException {
        Arrays.fill(expected, (byte) 7);
        pages.put(0, expected);
    }

    @AfterEach
    void unmap() {
        Memory.unmap(pages);
    }

    @ParameterizedTest
    @CsvSource({"0,262144", "65536,65536", "100,200000", "0,1", "4095,2", "8192,0"})
    void discardingZeroesItsRangeAndNothingElse(int index, int length) {
        Memory.discardPages(pages, index, length);
        Arrays.fill(expected, index, index + length, (byte) 0);
        assertThat(pages.mismatch(ByteBuffer.wrap(expected))).isEqualTo(-1);
    }

    @ParameterizedTest
    @CsvSource({"-4096,4096", "0,262145", "262144,4096", "4096,-4096"})
    void aRangeOutsideTheBufferIsRefused(int index, int length) {
        assertThatThrownBy(() -> Memory.discardPages(pages, index, length))
                .isInstanceOf(IndexOutOfBoundsException.class);
    }

    @Test
    void discardedPagesTakeNoMemory() throws IOException {
        assertThat(mappingField("Rss:")).contains(" 256 kB");
        Memory.discardPages(pages, 0, BYTES);
        assertThat(mappingField("Rss:")).contains(" 0 kB");
    }

    @Test
    void aForkedChildDoesNotInheritReservedPages() throws IOException {
        assertThat(mappingField("VmFlags:")).contains(" dc");
    }

    @Test
    void aLargeMappingIsAlignedForHugePagesAndNoLargerThanAsked() throws IOException {
        ByteBuffer large = Memory.mapPages(13 << 18);
        try {
            assertThat(Memory.addressOf(large) % (2 << 20)).isZero();
            assertThat(mappingField(large, "Size:")).contains(" 3328 kB");
            assertThat(mappingField(large, "VmFlags:").contains(" hg"))
                    .isEqualTo(Files.exists(Path.of("/sys/kernel/mm/transparent_hugepage")));
            large.put(0, (byte) 1).put(large.capacity() - 1, (byte) 1);
        } finally {
            Memory.unmap(large);
        }
    }

    private String mappingField(String name) throws IOException {
        return mappingField(pages, name);
    }

    private static String mappingField(ByteBuffer mapping, String name) throws IOException {
        List<String> lines = Files.readAllLines(Path.of("/proc/self/smaps"));
        String start = Long.toHexString(Memory.addressOf(mapping)) + "-";
        return lines.stream()
                .dropWhile(line -> !line.startsWith(start))
                .filter(line -> line.startsWith(name))
                .findFirst()
                .orElseThrow();
    }
}
