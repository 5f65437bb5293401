package io.rdmasock.testapps.e2e;

import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.Guest;
import io.rdmasock.testapps.harness.Jvm;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/**
 * Starts the conformance scenarios in a guest, at a pace that suits emulation. A linked run proves its links by
 * loopback's byte count, so a guest can hold only one at a time.
 */
final class LabConformance {
    static final String VERBS = "connect * * via=rdma mode=require\nbind * *";
    static final String IWARP = "connect * * via=rdma mode=require iwarp-port=7471\nbind * * iwarp-port=7471";
    static final String SHM = "connect * * via=shm mode=require\nbind * *";

    private static final List<String> PACE = List.of("sequences=10", "races=3", "settleMillis=200");

    private LabConformance() {}

    /** Runs this JVM without its agent, in a network namespace, which leaves the guest free for a linked run. */
    static Child onTcp(Guest guest, Jvm jvm) throws IOException {
        return start(guest, isolated(new Jvm(jvm.jdk(), null, jvm.flags(), List.of())));
    }

    static Child onShm(Guest guest, Jvm jvm) throws IOException {
        return start(guest, jvm, "linked", "required");
    }

    /** A guest's own address leads through the cable's RDMA device, while its TCP takes the guest's loopback. */
    static Child onVerbs(Guest guest, int cable, Jvm jvm) throws IOException {
        return start(guest, jvm, "linked", "required", "host=" + guest.address(cable));
    }

    /** Waits for a run to end. The guest's timeout applies to each scenario, because a whole run can exceed it. */
    static void awaitEnd(Child run) throws IOException {
        while (!run.hasEnded()) {
            int printed = run.out().length();
            run.awaitThat("ended a scenario", () -> run.hasEnded() || run.out().length() > printed);
        }
    }

    /**
     * Software iWARP is TCP, and so takes loopback too. The caller has to prove the links in another way.
     */
    static Child onIwarp(Guest guest, int cable, Jvm jvm) throws IOException {
        return start(guest, jvm, "host=" + guest.address(cable));
    }

    private static Jvm isolated(Jvm jvm) {
        return jvm.under("unshare", "--net", "bash", "-c", "ip link set lo up && exec \"$@\"", "-");
    }

    private static Child start(Guest guest, Jvm jvm, String... more) throws IOException {
        List<String> arguments = new ArrayList<>(PACE);
        Collections.addAll(arguments, more);
        return Transcripts.start(guest, jvm, arguments.toArray(String[]::new));
    }
}
