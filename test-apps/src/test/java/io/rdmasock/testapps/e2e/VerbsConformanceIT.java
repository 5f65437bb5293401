package io.rdmasock.testapps.e2e;

import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.Jdk;
import java.io.IOException;
import org.junit.jupiter.api.Test;

class VerbsConformanceIT extends InLab {
    @Test
    void verbsShowWhatTcpShows() throws IOException {
        Child onTcp = LabConformance.onTcp(lab.first, jvm(Jdk.CURRENT, LabConformance.VERBS));
        Child linked = LabConformance.onVerbs(lab.second, 0, jvm(Jdk.CURRENT, LabConformance.VERBS));
        Transcripts.assertSame(linked, onTcp);
        Transcripts.assertStayedOn("rdma", linked);
    }
}
