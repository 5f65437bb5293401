package io.rdmasock.core.common;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class UserIdsTest {
    @ParameterizedTest
    @CsvSource({
        "'   0   0 4294967295;',            65534, 65534, true",
        "'0 0 1000;1000 1000 4294966295;',  65534, 65534, true",
        "'',                                65534, 65534, false",
        "'   0 1000    1;',                 65534, 65534, false",
        "'   0 1000    1;',                 65534, 0,     true",
        "'0 1000 1;1 100000 65536;',        65534, 65534, false",
        "'0 1000 1;1 100000 65536;',        4000,  65534, true",
        "'0 1000 1;1 100000 65536;',        4000,  4000,  false",
        "'   0 1000    1;',                 0,     0,     false"
    })
    void theOverflowIdIsOneUserOnlyIfAllAreMapped(String map, String overflow, int uid, boolean isOneUser) {
        assertThat(new UserIds(map.replace(';', '\n'), overflow + "\n").isOneUser(uid))
                .isEqualTo(isOneUser);
    }
}
