package io.rdmasock.testapps.harness;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import io.rdmasock.testapps.apps.Loopback;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Runs programs in a network namespace in which they see the software RDMA device of {@code test-apps/softnic}. Closing
 * it also throws if the device caught a program in a mistake.
 */
public final class DeviceHost extends TestHost {
    /** An address of this host that TCP can use, and that has no RDMA device. */
    public static final String WITHOUT_DEVICE = "198.18.2.1";

    /** Prints the shell's process id and the variables that lead to the device, and then waits for its input to end. */
    private static final String HOLD = """
            echo $$; for name in SOFTNIC PATH LD_PRELOAD LD_LIBRARY_PATH; do echo "$name=${!name}"; done; echo; exec cat
            """;

    private final Process holder;
    private final String holderPid;
    private final List<String> entrance = new ArrayList<>();

    /** Builds the device if its sources have changed. It starts with {@code check=1}. */
    public DeviceHost() throws IOException {
        super(Project.newFolder("device"), Duration.ofMinutes(3));
        Path errors = newFolder("with-softnic").resolve("err");
        String launcher = Project.ROOT.resolve("test-apps/softnic/with-softnic").toString();
        holder = new ProcessBuilder(launcher, "check=1", "bash", "-c", HOLD)
                .redirectError(errors.toFile())
                .start();
        BufferedReader output = holder.inputReader();
        List<String> lines = output.lines().takeWhile(line -> !line.isEmpty()).toList();
        if (lines.isEmpty()) {
            throw new IOException("the software RDMA device did not start:\n" + Files.readString(errors));
        }
        holderPid = lines.get(0);
        Collections.addAll(entrance, "nsenter", "-t", holderPid, "-U", "-n", "--preserve-credentials", "env");
        entrance.addAll(lines.subList(1, lines.size()));
    }

    @Override
    public String address() {
        return address(0);
    }

    /** Device N is softN, on the interface ethN. */
    public String address(int device) {
        return "198.18." + device + ".1";
    }

    @Override
    void submit(Path script) throws IOException {
        LocalHost.startScript(entrance, script);
    }

    /** Changes settings such as {@code late_us=200} or {@code soft1.down=1}, also under running programs. The device's README lists them. */
    public void set(String... settings) throws IOException {
        shell("softnic " + String.join(" ", settings));
    }

    /** Stops all RDMA traffic, and leaves TCP alone. */
    public void cut() throws IOException {
        set("cut=1");
    }

    public void mend() throws IOException {
        set("cut=0");
    }

    public void cut(int device) throws IOException {
        set("soft" + device + ".cut=1");
    }

    public void mend(int device) throws IOException {
        set("soft" + device + ".cut=0");
    }

    /** What all programs have done so far, including those that have ended. */
    public DeviceCounts counts() throws IOException {
        return DeviceCounts.sum(rows("stat"));
    }

    public DeviceCounts counts(int device) throws IOException {
        return DeviceCounts.sum(rows("stat").filter(where("device", device)));
    }

    /** What one program has done so far. Its bytes are those that it sent. */
    public DeviceCounts counts(Child program) throws IOException {
        return DeviceCounts.sum(rows("stat").filter(where("pid", program.pid())));
    }

    public DeviceCounts counts(Child program, int device) throws IOException {
        return DeviceCounts.sum(rows("stat").filter(where("pid", program.pid()).and(where("device", device))));
    }

    /** The length of each region that a program has registered now. */
    public List<Long> regionLengths(Child program) throws IOException {
        return rows("regions")
                .filter(where("pid", program.pid()))
                .map(region -> region.get("length").getAsLong())
                .toList();
    }

    private Stream<JsonObject> rows(String command) throws IOException {
        return shell("softnic " + command)
                .lines()
                .map(line -> JsonParser.parseString(line).getAsJsonObject());
    }

    private static Predicate<JsonObject> where(String field, long value) {
        return row -> row.get(field).getAsLong() == value;
    }

    /** The bytes that TCP has carried here in both directions, with its headers, as the kernel counts them. */
    public long tcpBytes() throws IOException {
        return Loopback.bytes(holderPid);
    }

    /** The fraction of all bytes so far that went by SEND and RDMA_WRITE, and not by TCP. */
    public double verbsShare() throws IOException {
        long verbs = counts().bytes();
        return verbs / (double) Math.max(1, verbs + tcpBytes());
    }

    @Override
    public void close() throws IOException {
        try {
            super.close();
            List<String> mistakes = shell("softnic mistakes").lines().toList();
            if (!mistakes.isEmpty()) {
                throw new IOException("the software RDMA device caught mistakes: " + mistakes);
            }
        } finally {
            holder.getOutputStream().close();
        }
    }
}
