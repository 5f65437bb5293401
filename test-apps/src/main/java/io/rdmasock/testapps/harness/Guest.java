package io.rdmasock.testapps.harness;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.StringJoiner;
import java.util.regex.Pattern;

/** One of the lab's guests. */
public final class Guest extends TestHost {
    private static final String ROCE = "tc filter add dev eth0 parent 1: protocol ip pref %d u32"
            + " match ip protocol 17 0xff match ip dport 4791 0xffff %s";
    private static final Pattern SENT = Pattern.compile("Sent (\\d+) bytes");

    // The priorities of the tc filters, which also identify them.
    private static final int CUT = 1;
    private static final int SENDS = 2;
    private static final int WRITES = 3;

    private final int number;
    private final Path jobs;
    private int submitted;
    private boolean filtering;

    /** The bytes that the guest has sent: in RoCE SEND packets, in RDMA_WRITE packets, and in all packets. */
    public record Wire(long sends, long writes, long all) {
        public Wire since(Wire before) {
            return new Wire(sends - before.sends, writes - before.writes, all - before.all);
        }
    }

    Guest(Path share, int number) throws IOException {
        super(share, Duration.ofMinutes(8));
        this.number = number;
        jobs = Files.createDirectory(share.resolve("jobs-" + number));
    }

    @Override
    public String address() {
        return "192.0.2." + number;
    }

    @Override
    void submit(Path script) throws IOException {
        Files.move(script, jobs.resolve(++submitted + ".job"), StandardCopyOption.ATOMIC_MOVE);
    }

    private void startFiltering() throws IOException {
        if (filtering) {
            return;
        }
        filtering = true;
        StringJoiner lines = new StringJoiner("\n")
                .add("modprobe -a sch_prio cls_u32 act_gact")
                .add("tc qdisc add dev eth0 root handle 1: prio");
        // Opcodes 0 to 5 are SENDs, and 6 to 11 are RDMA_WRITEs.
        for (int opcode = 0; opcode < 12; opcode += 2) {
            lines.add(ROCE.formatted(opcode < 6 ? SENDS : WRITES, "match u8 " + opcode + " 0xfe at 28 action pass"));
        }
        shell(lines.toString());
    }

    public Wire wire() throws IOException {
        startFiltering();
        String show = "tc -s filter show dev eth0 pref ";
        String[] parts = shell(show + SENDS + "; echo @; " + show + WRITES + "; echo @; tc -s qdisc show dev eth0")
                .split("@", -1);
        return new Wire(sent(parts[0]), sent(parts[1]), sent(parts[2]));
    }

    private static long sent(String statistics) {
        return SENT.matcher(statistics)
                .results()
                .mapToLong(found -> Long.parseLong(found.group(1)))
                .sum();
    }

    /** Drops the RoCE packets that this guest sends, and leaves TCP alone. */
    public void cutRoce() throws IOException {
        startFiltering();
        shell(ROCE.formatted(CUT, "action drop"));
    }

    public void mendRoce() throws IOException {
        shell("tc filter del dev eth0 parent 1: pref " + CUT);
    }

    /** How often this guest's device sent or received a receiver-not-ready (RNR) error. */
    public long notReadyCount() throws IOException {
        return shell("cd /sys/class/infiniband/rxe0/ports/1/hw_counters; cat rcvd_rnr_err send_rnr_err")
                .lines()
                .mapToLong(Long::parseLong)
                .sum();
    }

    @Override
    public void close() throws IOException {
        Files.writeString(jobs.resolve("stop"), "");
    }
}
