package io.rdmasock.testapps.e2e;

import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.Guest;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import io.rdmasock.testapps.harness.Lab;
import io.rdmasock.testapps.harness.TestHost;
import io.rdmasock.testapps.harness.Wire;
import java.io.IOException;
import java.util.List;

/** The server is in the first guest, and the client in the second. A guest's counts stand for its one program. */
record LabFabric(Lab lab) implements Fabric {
    private static Guest guestOf(Child end) {
        return (Guest) end.testHost();
    }

    @Override
    public TestHost serverHost() {
        return lab.first;
    }

    @Override
    public TestHost clientHost() {
        return lab.second;
    }

    @Override
    public Jvm jvm(Jdk jdk, String rules) {
        return InLab.jvm(jdk, rules);
    }

    @Override
    public String subnet(int cable) {
        return lab.first.address(cable).replaceFirst("\\d+$", "0/24");
    }

    @Override
    public Wire sentBy(Child end, int cable) throws IOException {
        return guestOf(end).wire(cable);
    }

    @Override
    public long rdmaPackets(Child end) throws IOException {
        return guestOf(end).packets().roce();
    }

    @Override
    public long connectedQueuePairs(Child end, int cable) throws IOException {
        return guestOf(end)
                .shell("rdma resource show qp link rxe" + cable + "/1")
                .lines()
                .filter(line -> line.contains("type RC state RTS"))
                .count();
    }

    @Override
    public List<Long> regionLengths(Child end) throws IOException {
        return guestOf(end)
                .shell("rdma resource show mr")
                .lines()
                .map(line -> Long.valueOf(line.replaceFirst(".* mrlen (\\d+).*", "$1")))
                .toList();
    }

    @Override
    public void countTos(int cable, int tos) throws IOException {
        for (Guest guest : lab.both()) {
            guest.countTos(cable, tos);
        }
    }

    @Override
    public long bytesWithTos(Child end, int cable, int tos) throws IOException {
        return guestOf(end).roceBytesWithTos(cable, tos);
    }

    @Override
    public void setSpeed(int cable, int gigabits) throws IOException {
        for (Guest guest : lab.both()) {
            guest.shell("ethtool -s eth" + cable + " speed " + 1000 * gigabits + " duplex full");
        }
    }

    @Override
    public void cut(TestHost sender, int cable) throws IOException {
        ((Guest) sender).cutRoce(cable);
    }

    @Override
    public void mend(TestHost sender, int cable) throws IOException {
        ((Guest) sender).mendRoce(cable);
    }

    @Override
    public void plug(int cable, boolean in) throws IOException {
        lab.first.plug(cable, in);
    }

    @Override
    public Child removeDevice() throws IOException {
        return lab.second.start("rdma", "link", "delete", "rxe0");
    }
}
