package io.rdmasock.agent.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.core.common.Reason;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class EndComparisonTest {
    private static final String UNANSWERED = Reason.NO_ANSWER.text();

    private static EndReport end(RdmaPort.Transport transport, int mtu, int interfaceMtu, Finding... findings) {
        return new EndReport(
                Map.of(),
                List.of(
                        new EndReport.Port("mlx5_0:1", transport, Map.of(), mtu, interfaceMtu, true),
                        new EndReport.Port("unused:1", RdmaPort.Transport.ROCE, Map.of(), mtu / 2, 600, false)),
                List.of(findings));
    }

    private static EndReport roce(Finding... findings) {
        return end(RdmaPort.Transport.ROCE, 4096, 9000, findings);
    }

    @Test
    void unequalMtusOnRoceFailWhicheverEndHasTheSmallerOne() {
        EndReport small = end(RdmaPort.Transport.ROCE, 1024, 1500);
        assertThat(new EndComparison(roce(), roce()).mtu().outcome()).isEqualTo(Verdict.Outcome.PASS);
        assertThat(new EndComparison(roce(), small).mtu().outcome()).isEqualTo(Verdict.Outcome.FAIL);
        assertThat(new EndComparison(small, roce()).mtu().line())
                .startsWith("FAIL")
                .contains("the MTUs differ: 1024 on mlx5_0:1 (interface 1500) at the client,"
                        + " and 4096 on mlx5_0:1 (interface 9000) at the server");
    }

    @Test
    void infinibandGetsNoAdviceForRoce() {
        EndComparison ends = new EndComparison(
                end(RdmaPort.Transport.INFINIBAND, 4096, 2044), end(RdmaPort.Transport.INFINIBAND, 2048, 2044));
        assertThat(ends.mtu().outcome()).isEqualTo(Verdict.Outcome.SKIP);
        assertThat(ends.explain(UNANSWERED)).isEqualTo(UNANSWERED);
        assertThat(new EndComparison(roce(), roce()).explain(UNANSWERED)).contains("UDP port 4791 may be blocked");
    }

    @Test
    void aFaultAtEitherEndFailsAndAWarningDoesNot() {
        EndReport warned = roce(Finding.warning("governor", "", ""));
        assertThat(new EndComparison(warned, roce()).doctor().line()).matches("WARN .*governor at the client");
        assertThat(new EndComparison(warned, roce(Finding.fault("memlock", "", "")))
                        .doctor()
                        .line())
                .matches("FAIL .*memlock at the server");
    }
}
