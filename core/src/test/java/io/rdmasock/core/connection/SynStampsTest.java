package io.rdmasock.core.connection;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.core.protocol.Tcp;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class SynStampsTest {
    private static final String IPV4 = "45" + "00".repeat(19);
    private static final String IPV6 = "60000000002806" + "00".repeat(33);
    private static final String TCP = "00".repeat(20);
    private static final String MSS_AND_SACK = "0204ffd7" + "0402";
    private static final String STAMPS = "080a" + "fedcba98" + "00000000";

    private static long stampIn(String hex) {
        return SynStamps.stampIn(ByteBuffer.wrap(HexFormat.of().parseHex(hex)));
    }

    @Test
    void theStampIsFoundBehindOtherOptions() {
        assertThat(stampIn(IPV4 + TCP + MSS_AND_SACK + STAMPS + "01030307")).isEqualTo(0xfedcba98L);
        assertThat(stampIn(IPV6 + TCP + "0101" + STAMPS)).isEqualTo(0xfedcba98L);
        assertThat(stampIn("46" + "08".repeat(23) + TCP + STAMPS + "0000")).isEqualTo(0xfedcba98L);
    }

    @Test
    void aSynMayHaveNone() {
        assertThat(stampIn(IPV4 + TCP + MSS_AND_SACK + "0101" + "01030307")).isEqualTo(Tcp.NO_STAMP);
        assertThat(stampIn(IPV4 + TCP + "00" + STAMPS + "00")).isEqualTo(Tcp.NO_STAMP);
        assertThat(stampIn(IPV4 + TCP + "080afedc")).isEqualTo(Tcp.NO_STAMP);
        assertThat(stampIn("")).isEqualTo(Tcp.NO_STAMP);
    }

    @Property(seed = "1")
    void noHeadersMakeItThrow(@ForAll Random random) {
        byte[] headers = new byte[random.nextInt(121)];
        random.nextBytes(headers);
        assertThat(SynStamps.stampIn(ByteBuffer.wrap(headers))).isBetween(Tcp.NO_STAMP, 0xFFFFFFFFL);
    }
}
