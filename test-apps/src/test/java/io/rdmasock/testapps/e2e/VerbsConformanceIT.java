package io.rdmasock.testapps.e2e;

import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.Guest;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class VerbsConformanceIT extends InLab {
    /** A guest's own address leads through its RDMA device, while its TCP takes loopback. */
    @Test
    void verbsShowWhatTcpShows() throws IOException {
        String[] common = {"sequences=10", "races=3", "settleMillis=200"};
        Jvm verbs = jvm(Jdk.CURRENT, "connect * * via=rdma mode=require\nbind * *");
        Child onTcp = Transcripts.start(
                lab.first, new Jvm(verbs.jdk(), null, verbs.flags(), List.of()), with(common, lab.first));
        Child linked = Transcripts.start(lab.second, verbs, with(common, lab.second, "linked", "required"));

        Transcripts.assertSame(linked, onTcp);
        Transcripts.assertStayedOn("rdma", linked);
    }

    private static String[] with(String[] common, Guest guest, String... more) {
        return Stream.of(common, more, new String[] {"host=" + guest.address()})
                .flatMap(Stream::of)
                .toArray(String[]::new);
    }
}
