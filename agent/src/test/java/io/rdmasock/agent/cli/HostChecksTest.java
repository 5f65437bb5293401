package io.rdmasock.agent.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.core.common.NetdevAddress;
import io.rdmasock.core.config.Config;
import io.rdmasock.core.config.ConfigException;
import io.rdmasock.core.link.verbs.PortMtu;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The doctor's findings on hosts that are made of files. */
class HostChecksTest {
    @TempDir
    Path root;

    private final Map<String, List<NetdevAddress>> addresses = new HashMap<>();
    private PortMtu mtu = new PortMtu(4096, 4096);

    private void write(String file, String text) throws IOException {
        Files.createDirectories(root.resolve(file).getParent());
        Files.writeString(root.resolve(file), text + "\n");
    }

    /** Adds the InfiniBand device mlx5_N, with the file uverbsN and the interface ibN. */
    private void addDevice(int number) throws IOException {
        String device = "sys/class/infiniband/mlx5_" + number;
        write(device + "/node_type", "1: CA");
        write(device + "/ports/1/link_layer", "InfiniBand");
        write(device + "/ports/1/state", "4: ACTIVE");
        write(device + "/ports/1/rate", "100 Gb/sec (4X EDR)");
        write(device + "/device/current_link_speed", "8.0 GT/s PCIe");
        write(device + "/device/current_link_width", "16");
        write(device + "/device/net/ib" + number + "/dev_port", "0");
        write("sys/class/infiniband_verbs/uverbs" + number + "/ibdev", "mlx5_" + number);
        write("dev/infiniband/uverbs" + number, "");
    }

    private void addAddress(String netdev, String literal, int prefix) throws IOException {
        addresses
                .computeIfAbsent(netdev, name -> new ArrayList<>())
                .add(new NetdevAddress(InetAddress.getAllByName(literal)[0], prefix));
    }

    private void routeByDefaultThrough(String netdev) throws IOException {
        write("proc/net/route", """
                Iface Destination Gateway Flags RefCnt Use Metric Mask MTU Window IRTT
                ib0 006433C6 00000000 0001 0 0 0 80FFFFFF 0 0 0
                %s 00000000 010200C0 0003 0 0 0 00000000 0 0 0""".formatted(netdev));
    }

    @BeforeEach
    void aHealthyHost() throws IOException {
        addDevice(0);
        write("dev/infiniband/rdma_cm", "");
    }

    private HostInfo host() {
        return new HostInfo(root, netdev -> addresses.getOrDefault(netdev, List.of()));
    }

    private List<Finding> findings(String rules) throws ConfigException {
        return HostChecks.of(host(), Config.of(rules).rules().all(), port -> mtu);
    }

    private List<String> complaints(String rules) throws ConfigException {
        return findings(rules).stream()
                .filter(finding ->
                        finding.level() != Finding.Level.OK && !finding.remedy().isEmpty())
                .map(finding -> finding.level() + " " + finding.text().replace(root.toString(), ""))
                .toList();
    }

    private List<String> remedies(String rules) throws ConfigException {
        return findings(rules).stream()
                .map(Finding::remedy)
                .filter(remedy -> !remedy.isEmpty())
                .toList();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            sys/class/infiniband/mlx5_0/ports/1/state             | 1: DOWN                         | FAULT mlx5_0:1 is DOWN
            sys/class/infiniband/mlx5_0/device/current_link_width | 8                               | WARNING mlx5_0:1 runs at 100 Gb/s, and its PCIe slot at 63
            sys/devices/system/cpu/cpu0/cpufreq/scaling_governor  | powersave                       | WARNING the CPU governor is powersave
            sys/class/infiniband/mlx5_0/node_type                 | 7: unspecified                  | FAULT mlx5_0 has no connection manager, like EFA, so links can't use it
            proc/self/limits                                      | Max locked memory 65536 65536   | FAULT the locked-memory limit is 64.0 KiB
            proc/self/limits                                      | Max locked memory 8388608 0     | WARNING the locked-memory limit is 8.0 MiB
            proc/self/limits                                      | Max open files 1024 1024        | WARNING the limit is 1024 open files
            """)
    void oneFlawGivesOneFinding(String file, String text, String finding) throws IOException, ConfigException {
        assertThat(complaints("")).isEmpty();
        write(file, text);
        assertThat(complaints("")).containsExactly(finding);
    }

    @Test
    void aReducedMtu() throws ConfigException {
        mtu = new PortMtu(1024, 4096);
        assertThat(complaints("")).containsExactly("WARNING mlx5_0:1 has an MTU of 1024 of a possible 4096");
    }

    @Test
    void severalDevicesWantARuleThatNamesOneOfThem() throws IOException, ConfigException {
        addDevice(1);
        assertThat(complaints("bind * *")).containsExactly("WARNING mlx5_0, mlx5_1");
        assertThat(complaints("bind * * device=mlx5_1")).isEmpty();
        assertThat(complaints("bind * * device=mlx5_1:2"))
                .containsExactly("FAULT a rule names mlx5_1:2, which is not here");
    }

    @Test
    void capIpcLockWaivesTheLimitButNotInAUserNamespace() throws IOException, ConfigException {
        write("proc/self/limits", "Max locked memory 65536 65536");
        write("proc/self/uid_map", "         0          0 4294967295");
        write("proc/self/status", "CapPrm:\t0000000000004000\nCapEff:\t00000000a80425fb\nSeccomp:\t0");
        assertThat(remedies("")).singleElement().asString().contains("IPC_LOCK", "set max-pinned");
        write("proc/self/status", "CapEff:\t00000000a80465fb\nSeccomp:\t0");
        assertThat(complaints("")).isEmpty();
        write("proc/self/uid_map", "         0       1000          1");
        assertThat(complaints("")).containsExactly("FAULT the locked-memory limit is 64.0 KiB");
    }

    @Test
    void aContainerNeedsOnlyOneOfTheHostsDevices() throws IOException, ConfigException {
        addDevice(1);
        Files.delete(root.resolve("dev/infiniband/uverbs0"));
        write("sys/class/infiniband/mlx5_0/ports/1/state", "1: DOWN");
        assertThat(complaints("")).isEmpty();
        assertThat(host().usablePorts()).extracting(RdmaPort::name).containsExactly("mlx5_1:1");
        assertThat(complaints("bind * * device=mlx5_0"))
                .containsExactly("FAULT a rule names mlx5_0, which this process can't use");
        Files.delete(root.resolve("dev/infiniband/uverbs1"));
        assertThat(complaints(""))
                .containsExactly(
                        "FAULT /dev/infiniband/uverbs0 is missing", "FAULT /dev/infiniband/uverbs1 is missing");
    }

    @Test
    void efaBesideAnotherDeviceIsPassedOver() throws IOException, ConfigException {
        addDevice(1);
        write("sys/class/infiniband/mlx5_0/node_type", "7: unspecified");
        assertThat(complaints("")).isEmpty();
        assertThat(host().usablePorts()).extracting(RdmaPort::name).containsExactly("mlx5_1:1");
    }

    @Test
    void theLibrariesHaveToOpenOneDevice() throws IOException {
        addDevice(1);
        Doctor.Opener secondOnly = port -> {
            if (port.device().equals("mlx5_0")) {
                throw new IOException("no provider");
            }
        };
        List<RdmaPort> ports = host().usablePorts();
        assertThat(Doctor.openAny(ports, secondOnly).text()).endsWith("open mlx5_1");
        assertThat(Doctor.openAny(ports.subList(0, 1), secondOnly).level()).isEqualTo(Finding.Level.FAULT);
    }

    @Test
    void iwarpWantsAPortOfItsOwnAndNoAdviceForRoce() throws IOException, ConfigException {
        write("sys/class/infiniband/mlx5_0/node_type", "4: RNIC");
        write("sys/class/infiniband/mlx5_0/ports/1/link_layer", "Ethernet");
        mtu = new PortMtu(1024, 4096);
        assertThat(complaints("bind * 9092"))
                .containsExactly("WARNING mlx5_0 uses iWARP, and is left alone unless a rule gives iwarp-port");
        assertThat(remedies("bind * 9092 iwarp-port=9192")).isEmpty();
    }

    @Test
    void anIwarpPortsInterfaceAndDriverAreFound() throws IOException {
        String device = "sys/class/infiniband/mlx5_0/";
        write(device + "node_type", "4: RNIC");
        write(device + "device/uevent", "DRIVER=cxgb4\nPCI_CLASS=20000");
        write(device + "ports/1/gids/0", "0200:0000:0001:0000:0000:0000:0000:0000");
        write("sys/class/net/eth0/address", "02:00:00:00:00:02");
        write("sys/class/net/eth1/address", "02:00:00:00:00:01");
        RdmaPort port = host().ports().get(0);
        assertThat(port.netdevs()).contains("eth1").doesNotContain("eth0");
        assertThat(port.driver()).isEqualTo("cxgb4");
    }

    @Test
    void onlyRoceGetsANoteOnTheTrafficClass() throws IOException, ConfigException {
        assertThat(remedies("connect * *")).isEmpty();
        write("sys/class/infiniband/mlx5_0/ports/1/link_layer", "Ethernet");
        assertThat(remedies("connect * *")).singleElement().asString().contains("tos=N");
        assertThat(complaints("connect * *")).isEmpty();
        assertThat(remedies("connect * * tos=104")).isEmpty();
    }

    @Test
    void railsAreSuggestedWhenTheDefaultRouteAvoidsThem() throws IOException, ConfigException {
        addDevice(1);
        addAddress("ib0", "198.51.100.7", 25);
        addAddress("ib0", "fe80::7", 64);
        addAddress("ib1", "198.51.100.135", 25);
        routeByDefaultThrough("ib1");
        assertThat(complaints("bind * * device=mlx5_0")).isEmpty();
        routeByDefaultThrough("eth0");
        assertThat(remedies("bind * * device=mlx5_0"))
                .singleElement()
                .asString()
                .contains("add rail=198.51.100.0/25,198.51.100.128/25 to");
        assertThat(complaints("bind * * rail=198.51.100.0/25")).isEmpty();
    }

    @Test
    void theHostsNameCountsForMoreThanTheDefaultRoute() throws IOException, ConfigException {
        addAddress("ib0", "2001:db8:1::7", 64);
        write("proc/sys/kernel/hostname", "node7");
        routeByDefaultThrough("eth0");
        write("etc/hosts", "127.0.1.1 node7\n2001:db8:1::7 node7\n# 192.0.2.7 node7\nnonsense node7");
        assertThat(complaints("")).isEmpty();
        routeByDefaultThrough("ib0");
        write("etc/hosts", "192.0.2.7 node7.example node7\n2001:db8:1::7 node7-ib");
        assertThat(complaints(""))
                .containsExactly("WARNING this host's name leads to 192.0.2.7, which is not on an RDMA interface");
        assertThat(remedies("")).singleElement().asString().contains("rail=2001:db8:1::/64 ");
    }

    @Test
    void aRailWithNoInterfaceInItIsReported() throws IOException, ConfigException {
        addAddress("ib0", "198.51.100.7", 24);
        String text = " a rule names the rail 203.0.113.0/24, and no RDMA interface here is in it";
        assertThat(complaints("bind * * rail=203.0.113.0/24")).containsExactly("FAULT" + text);
        assertThat(complaints("bind * * rail=198.51.100.0/24,203.0.113.0/24")).containsExactly("WARNING" + text);
        assertThat(complaints("connect * * rail=203.0.113.0/24")).containsExactly("WARNING" + text);
        assertThat(complaints("connect * * rail=198.51.100.8")).isEmpty();
    }

    @Test
    void aUserOtherThanRootIsNotToldToAddIpcLock() throws IOException, ConfigException {
        write("proc/self/limits", "Max locked memory 65536 65536");
        write("proc/self/uid_map", "         0          0 4294967295");
        write("proc/self/status", "Uid:\t1000\t1000\t1000\t1000\nCapEff:\t0000000000000000\nCapBnd:\t00000000a80465fb");

        assertThat(remedies(""))
                .singleElement()
                .asString()
                .contains("--ulimit memlock=-1", "does nothing for a user other than root")
                .doesNotContain("or add the capability");
    }

    @Test
    void discoveryNeedsAnAddressAndAtTheServerAFreePort() throws IOException, ConfigException {
        String rules = "connect * * discovery-port=7472\nbind * * discovery-port=7472";
        routeByDefaultThrough("eth0");
        assertThat(complaints(rules))
                .containsExactly("FAULT a rule gives discovery-port, and no RDMA interface here has an address");
        addAddress("ib0", "198.51.100.7", 24);
        assertThat(complaints(rules)).isEmpty();
        write("proc/net/udp6", "sl local_address remote_address\n7: 00000000000000000000000000000000:1D30 0:0000 07");
        assertThat(complaints(rules)).containsExactly("WARNING UDP port 7472 is taken");
        assertThat(complaints("connect * * discovery-port=7472")).isEmpty();
    }

    @Test
    void severalPortsWithAddressesNeedArpIgnore() throws IOException, ConfigException {
        String rules = "bind * * rail=198.51.100.0/24";
        addDevice(1);
        addAddress("ib0", "198.51.100.7", 25);
        for (String netdev : List.of("all", "ib0", "ib1")) {
            write("proc/sys/net/ipv4/conf/" + netdev + "/arp_ignore", "0");
        }
        assertThat(complaints(rules)).isEmpty();
        addAddress("ib1", "198.51.100.135", 25);
        write("proc/sys/net/ipv4/conf/ib0/arp_ignore", "1");
        assertThat(complaints(rules))
                .containsExactly("WARNING several RDMA ports have addresses, and arp_ignore is 0 for ib1");
        write("proc/sys/net/ipv4/conf/all/arp_ignore", "2");
        assertThat(complaints(rules)).isEmpty();
    }

    @Test
    void iwpmdIsFoundByItsPort() throws IOException, ConfigException {
        write("sys/class/infiniband/mlx5_0/node_type", "4: RNIC");
        write("proc/net/udp", "sl local_address rem_address\n7: 00000000:0F5F 00000000:0000 07");

        assertThat(remedies("bind * * iwarp-port=7471"))
                .singleElement()
                .asString()
                .contains("UDP port 3935");
    }

    @Test
    void aMeasurementWarnsOfUnequalEndsAndOfResultsAboveTheLineRate() {
        Conditions here = new Conditions("performance", "mlx5_0:1", 4096, 100);
        assertThat(here.differencesFrom(here)).isEmpty();
        assertThat(here.differencesFrom(new Conditions("powersave", "mlx5_0:1", 1024, 100)))
                .hasSize(2);
        assertThat(here.lineRateWarnings(12e9)).isEmpty();
        assertThat(here.lineRateWarnings(13e9))
                .singleElement()
                .asString()
                .contains("104.0 Gb/s is more than the line rate");
    }
}
