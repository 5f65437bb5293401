package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.testapps.harness.Guest;
import java.io.IOException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Soft-RoCE on both cables. */
@Tag("full")
class LabRailsIT extends InLab {
    @BeforeEach
    void addDevices() throws IOException {
        for (Guest guest : lab.both()) {
            guest.addDevice("rxe", 1);
        }
    }

    @AfterEach
    void removeDevices() throws IOException {
        for (Guest guest : lab.both()) {
            guest.endChildren();
            assertThat(guest.notReadyCount()).isZero();
            guest.removeDevice("rxe1");
        }
    }

    /** Both ends are as in a pod: they have the capability IPC_LOCK, and the smallest memlock limit. */
    @Test
    void aLinkTakesItsOwnNetworkItsClassAndAWindowForThePortsSpeed() throws IOException {
        try {
            VerbsRailsIT.takeTheSecondRail(fabric, "prlimit", "--memlock=65536");
        } finally {
            fabric.setSpeed(1, 1);
        }
    }

    @Test
    void streamsSpreadOverTwoRailsAndOutliveTheCutOfEach() throws IOException {
        VerbsRailsIT.spreadAndCut(fabric);
    }
}
