package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

/** RDMA that breaks under a checked stream. {@code -Dcuts=N} cuts it more often. */
class VerbsFailureIT extends InLab {
    private static final long ENOUGH = 3 << 20;

    private static void awaitRdma(Flow flow) throws IOException {
        List<Guest.Wire> before = List.of(lab.first.wire(), lab.second.wire());
        flow.pair()
                .client()
                .awaitThat(
                        "used RDMA",
                        () -> lab.first.wire().since(before.get(0)).writes() > ENOUGH
                                && lab.second.wire().since(before.get(1)).writes() > ENOUGH);
    }

    @Test
    void aStreamOutlivesCutsAndItsDevice() throws IOException {
        int cuts = Integer.getInteger("cuts", 3);
        Jvm jvm = jvm(Jdk.CURRENT, Jvm.EVERYTHING).flags("-Xcheck:jni");
        Flow flow =
                Flow.start(new Pair.Side(lab.first, jvm), new Pair.Side(lab.second, jvm), "forks", "pauseMillis=20");
        for (int cut = 0; cut < cuts; cut++) {
            awaitRdma(flow);
            Guest guest = lab.both().get(cut % 2);
            guest.cutRoce();
            flow.goesOn(ENOUGH);
            guest.mendRoce();
        }
        awaitRdma(flow);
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
