package io.rdmasock.core.common;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OwnProcessTest {
    @ParameterizedTest
    @CsvSource({
        "00000000a80465fb, 0 0 4294967295,   true",
        "00000000a80425fb, 0 0 4294967295,   false",
        "000001ffffffffff, 0 100000 65536,   false"
    })
    void ipcLockCountsOnlyOutsideAUserNamespace(String effective, String uidMap, boolean expected) {
        String status = "CapPrm:\t000001ffffffffff\nCapEff:\t" + effective + "\nCapBnd:\t000001ffffffffff\n";
        assertThat(OwnProcess.mayLockAnyMemory(status, "   " + uidMap + "\n")).isEqualTo(expected);
    }
}
