package io.rdmasock.core.wire;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.core.common.NetdevAddress;
import io.rdmasock.core.config.Rail;
import java.net.InetSocketAddress;
import java.util.Arrays;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DiscoveryMessageTest {
    private static final Discovery QUERY = new Discovery(
            new AddressPair(new InetSocketAddress("192.0.2.2", 40000), new InetSocketAddress("2001:db8::1", 9092)),
            0x0102030405060708L);

    private static final String HEAD =
            "0000 9c40 2384 00000000000000000000ffffc0000202 20010db8000000000000000000000001" + " 0102030405060708";

    private static NetdevAddress at(String address, int prefixBits) {
        return new NetdevAddress(new InetSocketAddress(address, 0).getAddress(), prefixBits);
    }

    private static byte[] bytes(String hex) {
        return HexFormat.of().parseHex(hex.replace(" ", ""));
    }

    @Test
    void theBytesStayAsTheyAreInEveryRelease() {
        List<NetdevAddress> addresses = List.of(at("198.51.100.7", 24));
        byte[] query = Arrays.copyOf(bytes("52534b44 01 00" + HEAD), 596);
        byte[] answer = bytes("52534b44 02 01" + HEAD + "00000000000000000000ffffc6336407 18");

        assertThat(QUERY.query()).isEqualTo(query);
        assertThat(Discovery.ofQuery(query)).isEqualTo(QUERY);
        assertThat(QUERY.answer(addresses)).isEqualTo(answer);
        assertThat(QUERY.addressesIn(answer)).isEqualTo(addresses);
    }

    @Test
    void noAnswerIsLongerThanAQueryOrIsTakenForOne() {
        byte[] longest = QUERY.answer(Collections.nCopies(300, at("2001:db8::7", 128)));

        assertThat(longest).hasSameSizeAs(QUERY.query());
        assertThat(QUERY.addressesIn(longest)).hasSize(Discovery.MAX_ADDRESSES);
        assertThat(Discovery.ofQuery(longest)).isNull();
        assertThat(Discovery.ofQuery(Arrays.copyOf(QUERY.query(), longest.length - 1)))
                .isNull();
    }

    @ParameterizedTest
    @CsvSource({
        "127.0.0.1, 8",
        "0.0.0.0, 0",
        "::1, 128",
        "fe80::1, 64",
        "224.0.0.1, 4",
        "192.0.2.1, 33",
        "2001:db8::1, 129"
    })
    void anAnswerWithAnAddressThatNoServerCanHaveIsNone(String address, int prefixBits) {
        assertThat(QUERY.addressesIn(QUERY.answer(List.of(at(address, prefixBits)))))
                .isNull();
    }

    /** Changes a few bytes of a valid message, and sometimes its length, so that most of the mutants get past the head. */
    @Test
    void mutantsAreRefusedOrDecodeToWhatTheirBytesSay() {
        Random random = new Random(23);
        int answers = 0;
        int queries = 0;
        for (int i = 0; i < 200_000; i++) {
            byte[] valid = random.nextBoolean()
                    ? QUERY.query()
                    : QUERY.answer(Collections.nCopies(
                            random.nextInt(34), random.nextBoolean() ? at("192.0.2.7", 24) : at("2001:db8::7", 64)));
            byte[] mutant = Arrays.copyOf(valid, random.nextInt(4) == 0 ? random.nextInt(700) : valid.length);
            for (int changes = random.nextInt(4); changes > 0 && mutant.length > 0; changes--) {
                mutant[random.nextInt(mutant.length)] = (byte) random.nextInt();
            }

            Discovery query = Discovery.ofQuery(mutant);
            List<NetdevAddress> addresses = QUERY.addressesIn(mutant);

            if (query != null) {
                queries++;
                assertThat(mutant.length).isGreaterThanOrEqualTo(Discovery.QUERY_BYTES);
                assertThat(query.query()).startsWith(Arrays.copyOf(mutant, 5));
            }
            if (addresses != null) {
                answers++;
                byte[] again = QUERY.answer(addresses);
                // The two bytes after the count are not read.
                System.arraycopy(mutant, 6, again, 6, 2);
                assertThat(again).isEqualTo(mutant);
                addresses.forEach(each ->
                        assertThat(Rail.of(each).contains(each.address())).isTrue());
            }
        }
        assertThat(List.of(queries, answers)).allMatch(count -> count > 20_000);
    }
}
