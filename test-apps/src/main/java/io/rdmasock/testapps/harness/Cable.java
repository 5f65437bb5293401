package io.rdmasock.testapps.harness;

import java.io.IOException;
import java.util.HashSet;
import java.util.Set;
import java.util.StringJoiner;
import java.util.regex.Pattern;

/** A guest's end of a cable, with the tc filters that count or drop what the guest sends into it. */
final class Cable {
    private static final Pattern SENT = Pattern.compile("Sent (\\d+) bytes");
    private static final int TOS_WITHOUT_ECN = 0xfc;

    // The priorities of the filters, which also identify them. Each TOS has its own, from FIRST_TOS up.
    private static final int CUT = 1;
    private static final int FIRST_TOS = 100;
    private static final int SENDS = 400;
    private static final int WRITES = 401;

    private final TestHost guest;
    private final String device;
    private final Set<Integer> countedTos = new HashSet<>();
    private boolean filtering;

    Cable(TestHost guest, String device) {
        this.guest = guest;
        this.device = device;
    }

    private String roceFilter(int priority, String rest) {
        return ("tc filter add dev %s parent 1: protocol ip pref %d u32"
                        + " match ip protocol 17 0xff match ip dport 4791 0xffff %s")
                .formatted(device, priority, rest);
    }

    private String showFilter(int priority) {
        return "tc -s filter show dev " + device + " pref " + priority;
    }

    private void startFiltering() throws IOException {
        if (filtering) {
            return;
        }
        filtering = true;
        StringJoiner lines = new StringJoiner("\n")
                .add("modprobe -a sch_prio cls_u32 act_gact")
                .add("tc qdisc add dev " + device + " root handle 1: prio");
        // Opcodes 0 to 5 are SENDs, and 6 to 11 are RDMA_WRITEs.
        for (int opcode = 0; opcode < 12; opcode += 2) {
            lines.add(roceFilter(opcode < 6 ? SENDS : WRITES, "match u8 " + opcode + " 0xfe at 28 action pass"));
        }
        guest.shell(lines.toString());
    }

    Wire wire() throws IOException {
        startFiltering();
        String[] parts = guest.shell(String.join(
                        "; echo @; ", showFilter(SENDS), showFilter(WRITES), "tc -s qdisc show dev " + device))
                .split("@", -1);
        return new Wire(sent(parts[0]), sent(parts[1]), sent(parts[2]));
    }

    void countTos(int tos) throws IOException {
        startFiltering();
        int value = tos & TOS_WITHOUT_ECN;
        if (countedTos.add(value)) {
            // "continue" hands the packet on to the filters that count opcodes.
            guest.shell(roceFilter(
                    FIRST_TOS + value, "match ip tos %d %#x action continue".formatted(value, TOS_WITHOUT_ECN)));
        }
    }

    long roceBytesWithTos(int tos) throws IOException {
        int value = tos & TOS_WITHOUT_ECN;
        if (!countedTos.contains(value)) {
            throw new IllegalStateException("TOS " + tos + " is not counted on " + device + "; call countTos first");
        }
        return sent(guest.shell(showFilter(FIRST_TOS + value)));
    }

    private static long sent(String statistics) {
        return SENT.matcher(statistics)
                .results()
                .mapToLong(found -> Long.parseLong(found.group(1)))
                .sum();
    }

    void cutRoce() throws IOException {
        startFiltering();
        guest.shell(roceFilter(CUT, "action drop"));
    }

    void mendRoce() throws IOException {
        guest.shell("tc filter del dev " + device + " parent 1: pref " + CUT);
    }
}
