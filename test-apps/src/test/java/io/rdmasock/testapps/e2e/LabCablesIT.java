package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.Guest;
import io.rdmasock.testapps.harness.Wire;
import java.io.IOException;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Checks the lab's own counters against perftest, because other tests take them as proof. */
@Tag("full")
class LabCablesIT extends InLab {
    private static final int TOS = 40;
    private static final int OTHER_TOS = 72;
    private static final int ECN_BIT = 2;
    private static final int WRITES = 10;
    private static final int WRITE_BYTES = 65536;
    private static final long BYTES = (long) WRITES * WRITE_BYTES;

    @Test
    void countsTellCablesAndTosApart() throws IOException {
        Guest sender = lab.second;
        sender.countTos(1, TOS);
        sender.countTos(1, OTHER_TOS);
        Wire first = sender.wire(0);
        Wire second = sender.wire(1);

        writeThroughSecondCable("rxe", "-T " + (TOS | ECN_BIT));

        assertThat(sender.wire(0).since(first).all()).isLessThan(WRITE_BYTES);
        assertThat(sender.wire(1).since(second).writes()).isGreaterThan(BYTES);
        assertThat(sender.roceBytesWithTos(1, TOS)).isGreaterThan(BYTES);
        assertThat(sender.roceBytesWithTos(1, OTHER_TOS)).isZero();
    }

    @Test
    void iwarpCrossesTheCableWithoutRocePackets() throws IOException {
        Wire before = lab.second.wire(1);

        writeThroughSecondCable("siw", "");

        Wire sent = lab.second.wire(1).since(before);
        assertThat(sent.all()).isGreaterThan(BYTES);
        assertThat(sent.writes()).isZero();
    }

    private static void writeThroughSecondCable(String driver, String flags) throws IOException {
        String device = driver + 1;
        String perftest = "ib_write_bw -R -F -d %s -n %d -s %d %s ".formatted(device, WRITES, WRITE_BYTES, flags);
        for (Guest guest : lab.both()) {
            guest.addDevice(driver, 1);
        }
        try {
            Child server = lab.first.start("bash", "-c", "exec " + perftest);
            lab.first.shell(
                    "for try in {1..300}; do rdma resource show cm_id | grep -q LISTEN && break; sleep 0.1; done");
            lab.second.shell(perftest + lab.first.address(1));
            server.succeed();
        } finally {
            for (Guest guest : lab.both()) {
                guest.endChildren();
                guest.removeDevice(device);
            }
        }
    }
}
