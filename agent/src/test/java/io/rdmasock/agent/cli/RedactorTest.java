package io.rdmasock.agent.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RedactorTest {
    private final Redactor redactor = new Redactor(
            List.of("db7.corp.example", "node1", "alice", "192.0.2.9", ""), List.of("/home/alice/secret plans", ""));

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            no link to 192.0.2.1:18515: it failed          | no link to [address]:18515: it failed
            add rail=198.51.100.0/24,2001:db8::/64         | add rail=[address]/24,[address]/64
            to [2001:db8:0:0:0:0:0:1]:18515 it failed      | to [[address]]:18515 it failed
            from fe80::1%eth0 and ::ffff:192.0.2.1 too     | from [address] and [address] too
            GUID 0002:c903:0001:2345 at 02:00:00:00:00:01  | GUID [address] at [address]
            rocex0002c90300012345:1 is DOWN                | rocex[id]:1 is DOWN
            rkey 0x1a2b3c at 0x00007f3a5c000000            | rkey [id] at [id]
            it loads from /var/tmp/bob, or not             | it loads from [path], or not
            try -Djffi.extract.dir=/srv/bob                | try -Djffi.extract.dir=[path]
            it loads from /home/alice/secret plans/lib     | it loads from [path]
            DB7.corp.example, db7 and node1.lan.example    | [name], [name] and [name]
            17-internal+0-adhoc.alice is the JDK of alice  | 17-internal+0-adhoc.[name] is the JDK of [name]
            """)
    void whatIdentifiesASiteIsTakenOut(String text, String redacted) {
        assertThat(redactor.text(text)).isEqualTo(redacted);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "mlx5_0:1 runs at 100 Gb/s, and its PCIe slot at 63",
                "Java 17.0.4.1+1 has every hook point",
                "connecting: no answer; UDP port 4791 may be blocked",
                "byte 1234567890123 of the stream came back changed",
                "192 links are in use"
            })
    void whatABugReportNeedsStays(String text) {
        assertThat(redactor.text(text)).isEqualTo(text);
    }

    @Test
    void aVersionMayLookLikeAnAddress() {
        assertThat(redactor.label("5.15.90.1-node1")).isEqualTo("5.15.90.1-[name]");
    }

    @Test
    void aLongTextIsCutBetweenWords() {
        assertThat(redactor.text("to 192.0.2.200 ".repeat(10_000)))
                .hasSizeLessThan(4000)
                .doesNotContain("192");
    }
}
