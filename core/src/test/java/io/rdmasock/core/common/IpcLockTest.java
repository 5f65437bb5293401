package io.rdmasock.core.common;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class IpcLockTest {
    @ParameterizedTest
    @CsvSource({
        "0,    00000000a80465fb, 0 0 4294967295, HELD,                    runtime's unit",
        "1000, 0000000000004000, 0 0 4294967295, HELD,                    runtime's unit",
        "0,    00000000a80425fb, 0 0 4294967295, MISSING,                 or add the capability IPC_LOCK",
        "1000, 0000000000000000, 0 0 4294967295, NOT_FOR_THIS_USER,       does nothing for a user other than root",
        "0,    000001ffffffffff, 0 100000 65536, NOT_IN_A_USER_NAMESPACE, does not count in a user namespace"
    })
    void onlyTheEffectiveCapabilityCountsAndOnlyRootIsToldToAddIt(
            int user, String effective, String uidMap, IpcLock expected, String endOfRemedy) {
        String status =
                "Uid:\t%d\t%1$d\t%1$d\t%1$d\nCapEff:\t%s\nCapBnd:\t00000000a80465fb\n".formatted(user, effective);

        IpcLock found = IpcLock.of(status, "   " + uidMap + "\n");

        assertThat(found).isEqualTo(expected);
        assertThat(found.remedy()).contains("--ulimit memlock=-1").endsWith(endOfRemedy);
    }
}
