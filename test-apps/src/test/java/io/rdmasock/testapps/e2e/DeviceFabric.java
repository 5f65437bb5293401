package io.rdmasock.testapps.e2e;

import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.DeviceCounts;
import io.rdmasock.testapps.harness.DeviceHost;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import io.rdmasock.testapps.harness.TestHost;
import io.rdmasock.testapps.harness.Wire;
import java.io.IOException;
import java.util.List;

/** Both ends are on one host, and cable N is its software device N. */
record DeviceFabric(DeviceHost host) implements Fabric {
    @Override
    public TestHost serverHost() {
        return host;
    }

    @Override
    public TestHost clientHost() {
        return host;
    }

    @Override
    public Jvm jvm(Jdk jdk, String rules) {
        // The memlock limit can't be raised in a user namespace, but the device does not enforce it unless told to.
        return Jvm.withAgent(jdk, rules.replaceAll("(?m)^(connect|bind) .*", "$0 via=rdma"))
                .flags("-Drdmasock.max-pinned=256m");
    }

    @Override
    public String subnet(int cable) {
        return host.address(cable).replaceFirst("\\d+$", "0/24");
    }

    @Override
    public Wire sentBy(Child end, int cable) throws IOException {
        DeviceCounts counts = host.counts(end, cable);
        // Loopback counts both directions together, so each end is charged with half.
        long tcp = cable == 0 ? host.tcpBytes() / 2 : 0;
        return new Wire(counts.sendBytes(), counts.writeBytes(), counts.bytes() + tcp);
    }

    @Override
    public long rdmaPackets(Child end) throws IOException {
        DeviceCounts counts = host.counts(end, 0);
        return counts.count("sends") + counts.count("writes");
    }

    @Override
    public long connectedQueuePairs(Child end, int cable) throws IOException {
        return host.counts(end, cable).count("connected_queue_pairs");
    }

    @Override
    public List<Long> regionLengths(Child end) throws IOException {
        return host.regionLengths(end);
    }

    @Override
    public void countTos(int cable, int tos) throws IOException {
        set(cable, "watched_tos", tos);
    }

    @Override
    public long bytesWithTos(Child end, int cable, int tos) throws IOException {
        return host.counts(end, cable).count("watched_tos_bytes");
    }

    @Override
    public void setSpeed(int cable, int gigabits) throws IOException {
        set(cable, "port_gbps", gigabits);
    }

    @Override
    public void cut(TestHost sender, int cable) throws IOException {
        host.cut(cable);
    }

    @Override
    public void mend(TestHost sender, int cable) throws IOException {
        host.mend(cable);
    }

    @Override
    public void plug(int cable, boolean in) throws IOException {
        set(cable, "down", in ? 0 : 1);
    }

    @Override
    public Child removeDevice() throws IOException {
        return host.start("softnic", "soft0.removed=1");
    }

    private void set(int cable, String name, int value) throws IOException {
        host.set("soft" + cable + "." + name + "=" + value);
    }
}
