package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.Guest;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import io.rdmasock.testapps.harness.Pair;
import java.io.IOException;
import org.junit.jupiter.api.Test;

/** RDMA that breaks under a checked stream. {@code -Dcuts=N} cuts it more often. */
class VerbsFailureIT extends InLab {
    /** More than a link can hold. */
    private static final long ENOUGH = 3 << 19;

    private static void awaitRdma(Flow flow, Guest sender) throws IOException {
        Guest.Wire before = sender.wire();
        flow.pair()
                .client()
                .awaitThat("used RDMA", () -> sender.wire().since(before).writes() > 200_000);
    }

    @Test
    void aStreamOutlivesCutsAndItsDevice() throws IOException {
        int cuts = Integer.getInteger("cuts", 2);
        Jvm jvm = jvm(Jdk.CURRENT, Jvm.EVERYTHING).flags("-Xcheck:jni");
        Flow flow =
                Flow.start(new Pair.Side(lab.first, jvm), new Pair.Side(lab.second, jvm), "forks", "pauseMillis=250");
        for (int cut = 0; cut < cuts; cut++) {
            Guest guest = lab.both().get(cut % 2);
            awaitRdma(flow, guest);
            guest.cutRoce();
            flow.goesOn(ENOUGH);
            guest.mendRoce();
        }
        awaitRdma(flow, lab.second);
        Child removal = lab.second.start("rdma", "link", "delete", "rxe0");
        flow.pair().client().awaitThat("left RDMA", () -> {
            Guest.Wire before = lab.second.wire();
            flow.goesOn(ENOUGH);
            return lab.second.wire().since(before).writes() == 0;
        });
        flow.endsIntact();
        removal.succeed();
        lab.second.shell("rdma link add rxe0 type rxe netdev eth0");

        Child client = flow.pair().client();
        assertThat(client.report().count("movedBack.stalled.count")
                        + client.report().count("movedBack.link-failed.count"))
                .isGreaterThan(cuts);
        assertThat(client.report().count("movedBack.closed.count"))
                .as("links that outlived the device")
                .isZero();
        assertThat(client.value("inherited")).isEqualTo("[0 1 2]");
        assertThat(client.out() + client.err())
                .doesNotContainIgnoringCase("warning")
                .doesNotContain("internal error");
    }
}
