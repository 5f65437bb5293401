package io.rdmasock.testapps.harness;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.List;

/** One of the lab's guests. Cable N is its ethN. */
public final class Guest extends TestHost {
    private static final List<String> SUBNETS = List.of("192.0.2.", "198.51.100.");

    private final int number;
    private final Path jobs;
    private final Path monitor;
    private final List<Cable> cables = List.of(new Cable(this, "eth0"), new Cable(this, "eth1"));
    private int submitted;

    /** The packets that the guest has sent, as rxe0 and the kernel's TCP count them. Counting them costs no speed. */
    public record Packets(long roce, long tcp) {
        public Packets since(Packets before) {
            return new Packets(roce - before.roce, tcp - before.tcp);
        }
    }

    Guest(Path share, int number) throws IOException {
        super(share, Duration.ofMinutes(8));
        this.number = number;
        jobs = Files.createDirectory(share.resolve("jobs-" + number));
        monitor = share.resolve("monitor-" + number + ".in");
    }

    @Override
    public String address() {
        return address(0);
    }

    public String address(int cable) {
        return SUBNETS.get(cable) + number;
    }

    @Override
    void submit(Path script) throws IOException {
        Files.move(script, jobs.resolve(++submitted + ".job"), StandardCopyOption.ATOMIC_MOVE);
    }

    /**
     * Adds an RDMA device, such as siw1, and returns when its port is active.
     *
     * @param driver {@code rxe} or {@code siw}
     */
    public void addDevice(String driver, int cable) throws IOException {
        shell("""
                rdma link add %1$s%2$d type %1$s netdev eth%2$d
                for try in {1..300}; do
                  [[ $(</sys/class/infiniband/%1$s%2$d/ports/1/state) != *ACTIVE ]] || exit 0
                  sleep 0.1
                done
                echo "the port of %1$s%2$d did not become active" >&2
                exit 1
                """.formatted(driver, cable));
    }

    public void removeDevice(String name) throws IOException {
        shell("rdma link delete " + name);
    }

    public Wire wire(int cable) throws IOException {
        return cables.get(cable).wire();
    }

    public Packets packets() throws IOException {
        List<String> lines = shell(
                        "grep -h '^[0-9]\\|^Tcp:' /sys/class/infiniband/rxe0/ports/1/hw_counters/sent_pkts /proc/net/snmp")
                .lines()
                .toList();
        // The kernel lists TCP's counters as a line of names and a line of values.
        int column = List.of(lines.get(1).split(" ", -1)).indexOf("OutSegs");
        return new Packets(
                Long.parseLong(lines.get(0)), Long.parseLong(lines.get(2).split(" ", -1)[column]));
    }

    /** Starts to count the RoCE packets that this guest sends with a TOS, whatever their two ECN bits are. */
    public void countTos(int cable, int tos) throws IOException {
        cables.get(cable).countTos(tos);
    }

    /** The bytes that were counted since the first {@link #countTos} for this cable and TOS. */
    public long roceBytesWithTos(int cable, int tos) throws IOException {
        return cables.get(cable).roceBytesWithTos(tos);
    }

    /** Drops the RoCE packets that this guest sends, and leaves TCP alone. */
    public void cutRoce(int cable) throws IOException {
        cables.get(cable).cutRoce();
    }

    public void mendRoce(int cable) throws IOException {
        cables.get(cable).mendRoce();
    }

    /**
     * Plugs the cable into this guest, or pulls it out. "ip link set down" would not do: when it ended links,
     * Soft-RoCE answered no connect request afterwards, not even rping's.
     */
    public void plug(int cable, boolean in) throws IOException {
        Files.writeString(monitor, "set_link eth" + cable + (in ? " on\n" : " off\n"));
    }

    /** How often this guest's Soft-RoCE devices sent or received a receiver-not-ready (RNR) error. */
    public long notReadyCount() throws IOException {
        return shell("cat /sys/class/infiniband/rxe*/ports/1/hw_counters/{rcvd,send}_rnr_err")
                .lines()
                .mapToLong(Long::parseLong)
                .sum();
    }

    @Override
    public void close() throws IOException {
        Files.writeString(jobs.resolve("stop"), "");
    }
}
