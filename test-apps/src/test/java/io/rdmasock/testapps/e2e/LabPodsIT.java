package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.testapps.apps.Steady;
import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.Guest;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import io.rdmasock.testapps.harness.Pair;
import io.rdmasock.testapps.harness.Project;
import io.rdmasock.testapps.harness.Wire;
import java.io.IOException;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Ends whose RDMA addresses have nothing in common with their TCP addresses, and whose user is not root. */
@Tag("full")
class LabPodsIT extends InLab {
    private static final long BYTES = 16 << 20;

    /**
     * Takes a user other than root, with the capabilities that Kubernetes would add and the smallest memlock limit. That
     * user then raises the limit as the image of the Kubernetes example does.
     */
    private static final String AS_USER = """
            IFS=:
            for path in "$PWD" $0; do
              for ((;${#path} > 0;)); do [[ ! -d $path ]] || chmod o+x "$path"; path=${path%/*}; done
            done
            chmod o+w .; chmod o+rw /dev/infiniband/*
            install /usr/bin/prlimit /dev/shm/prlimit; setcap cap_sys_resource+ep /dev/shm/prlimit
            exec prlimit --memlock=65536 setpriv --reuid=1000 --regid=1000 --clear-groups \\
              --bounding-set=-all,+sys_resource /dev/shm/prlimit --memlock=unlimited "$@"
            """;

    /** The first network is a macvlan without RDMA, and the second has software iWARP. */
    private static final String POD = """
            modprobe macvlan; mkdir -p /run/netns; ip netns add pod
            ip link add tcp0 link eth0 netns pod type macvlan; ip link add net1 link eth1 netns pod type macvlan
            ip -n pod -batch - <<END
            address add %s/24 dev tcp0
            address add %s/24 dev net1
            link set lo up
            link set tcp0 up
            link set net1 up
            END
            nsenter --net=/run/netns/pod rdma link add siw1 type siw netdev net1
            """;

    @Test
    void podsWithASecondMacvlanNetworkLinkByIwarp() throws IOException {
        try {
            lab.first.shell(POD.formatted("10.244.1.5", "10.56.0.201"));
            lab.second.shell(POD.formatted("10.244.1.9", "10.56.0.37"));
            Flow flow = start("iwarp-port=7471", "10.244.1.5", "nsenter", "--net=/run/netns/pod");
            flow.goesOn(BYTES);
            assertRunAsUser(flow);
            flow.endsIntact();
            for (Guest guest : lab.both()) {
                assertThat(sentBy(guest, "net1"))
                        .isGreaterThan(BYTES * 7 / 10)
                        .isGreaterThan(3 * sentBy(guest, "tcp0"));
            }
        } finally {
            for (Guest guest : lab.both()) {
                guest.endChildren();
                guest.shell("rdma link delete siw1 || true; ip netns delete pod");
            }
        }
    }

    private static long sentBy(Guest guest, String netdev) throws IOException {
        return Long.parseLong(guest.shell("ip netns exec pod cat /sys/class/net/" + netdev + "/statistics/tx_bytes")
                .strip());
    }

    /** This kernel's Soft-RoCE works only in a host's first network namespace, so each guest stands for a pod. */
    @Test
    void hostsWithUnrelatedAddressesOnTheSecondCableLinkByRoce() throws IOException {
        try {
            readdress(lab.first, "198.51.100.201");
            readdress(lab.second, "198.51.100.37");
            for (Guest guest : lab.both()) {
                guest.addDevice("rxe", 1);
            }
            Wire first = lab.second.wire(0);
            Wire second = lab.second.wire(1);
            Flow flow = start("rail=198.51.100.0/24", lab.first.address());
            flow.goesOn(BYTES);
            assertRunAsUser(flow);
            flow.endsIntact();
            assertThat(lab.second.wire(1).since(second).writes()).isGreaterThan(BYTES * 7 / 10);
            assertThat(lab.second.wire(0).since(first).all()).isLessThan(BYTES / 4);
        } finally {
            for (Guest guest : lab.both()) {
                guest.endChildren();
                guest.removeDevice("rxe1");
                readdress(guest, guest.address(1));
            }
        }
    }

    private static void readdress(Guest guest, String address) throws IOException {
        guest.shell("ip -4 address flush eth1; ip address add " + address + "/24 dev eth1");
    }

    private static Flow start(String option, String server, String... entrance) throws IOException {
        String rules =
                "connect * * mode=require discovery-port=7472 %s\nbind * * discovery-port=7472 %<s".formatted(option);
        String classPath = Project.locationOf(Steady.class).toString();
        String[] prefix = Stream.concat(
                        Stream.of(entrance), Stream.of("bash", "-ec", AS_USER, classPath + ":" + Project.AGENT))
                .toArray(String[]::new);
        Jvm jvm = jvm(Jdk.CURRENT, rules)
                .flags("-cp", classPath, "-XX:-UsePerfData")
                .under(prefix);
        Flow flow = Flow.start(new Pair.Side(lab.first, jvm), new Pair.Side(lab.second, jvm), "host=" + server);
        lab.first.shell("chmod o+x '" + flow.gates().folder() + "'");
        return flow;
    }

    private static void assertRunAsUser(Flow flow) throws IOException {
        for (Child end : flow.pair().both()) {
            assertThat(end.testHost().shell("cat /proc/" + end.pid() + "/status"))
                    .containsPattern("Uid:\\s+1000\\s+1000")
                    .containsPattern("CapEff:\\s+0{16}");
        }
    }
}
