package io.rdmasock.core.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.net.InetAddress;
import java.net.UnknownHostException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RdmaOptionsTest {
    private static RdmaOptions of(String options) throws ConfigException {
        return Config.of("connect * * " + options).rules().all().get(0).policy().rdma();
    }

    @Test
    void allAreRead() throws ConfigException {
        RdmaOptions options = of("TOS=0x68 rail=10.1.0.0/16,10.2.0.7 iwarp-port=7471");
        assertThat(options.tos() + " " + options.rails() + " " + options.iwarpPort())
                .isEqualTo("104 [10.1.0.0/16, 10.2.0.7] 7471");
        assertThat(of("")).isEqualTo(RdmaOptions.NONE);
    }

    @ParameterizedTest
    @CsvSource({
        "198.51.100.0/24, 192.0.2.7,    198.51.100.7",
        "10.16.0.0/12,    172.31.2.7,   10.31.2.7",
        "10.1.1.200/25,   192.0.2.7,    10.1.1.135",
        "10.1.1.9,        192.0.2.7,    10.1.1.9",
        "2001:db8::/112,  192.0.2.7,    2001:db8::207",
        "10.1.1.0/24,     2001:db8::12, 10.1.1.18"
    })
    void aServerKeepsItsHostPartOnARail(String rail, String server, String onRail)
            throws ConfigException, UnknownHostException {
        assertThat(of("rail=" + rail).rails().get(0).addressOf(InetAddress.getByName(server)))
                .isEqualTo(InetAddress.getByName(onRail));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "tos=256                      | tos takes a number from 0 to 255",
                "tos=high                     | tos takes a number",
                "iwarp-port=0                 | iwarp-port takes a number from 1 to 65535",
                "rail=                        | is not a rail",
                "rail=10.0.0.0/8,             | is not a rail",
                "rail=*                       | is not a rail",
                "rail=ib0                     | is not a rail",
                "rail=10.0.0.0/33             | prefix length",
                "rail=10.0.0.0/8,10.0.0.0/8   | given twice",
                "via=shm rail=10.0.0.0/8      | rail is for RDMA",
                "rails=10.0.0.0/8             | did you mean \"rail\""
            })
    void aMistakeIsNamed(String options, String message) {
        assertThatThrownBy(() -> of(options)).hasMessageContaining(":1: ").hasMessageContaining(message);
    }
}
