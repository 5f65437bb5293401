package io.rdmasock.testapps.bench;

import io.rdmasock.testapps.apps.Crowd;
import io.rdmasock.testapps.apps.Latency;
import io.rdmasock.testapps.apps.OneRequest;
import io.rdmasock.testapps.bench.Contest.Rival;
import io.rdmasock.testapps.bench.Contest.Unit;
import io.rdmasock.testapps.e2e.Host;
import io.rdmasock.testapps.e2e.Jdk;
import io.rdmasock.testapps.e2e.Jvm;
import io.rdmasock.testapps.e2e.Lab;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** What the benchmark measures, and the targets. */
final class Contests {
    private static final Jvm PLAIN = Jvm.plain(Jdk.CURRENT);
    private static final Jvm AGENT = Jvm.withAgent(Jdk.CURRENT, Jvm.EVERYTHING);
    private static final String OURS = "rdma-sock";
    private static final String TCP = "JDK TCP";
    private static final String UNIX = "JDK Unix-domain";

    private final Host host;
    private final Programs shm;
    private final Programs tcp;
    private final List<Contest> all = new ArrayList<>();

    private Contests(Host host) {
        this.host = host;
        shm = Programs.linked(host, host, AGENT, "shm").paced(5000, 100);
        tcp = Programs.onTcp(host, PLAIN, PLAIN);
    }

    static List<Contest> onOneHost(Host host) {
        Contests contests = new Contests(host);
        contests.addRoundTrips();
        contests.addStreams();
        contests.addOverheads();
        contests.addProducts();
        return contests.all;
    }

    private void addRoundTrips() {
        Contender ucx = NativePeers.ucxLatency(host, 64);
        all.add(new Contest(
                "lat-socket",
                "64 B round trip, Socket",
                Unit.MICROSECONDS,
                shm.latency(OURS),
                new Rival(ucx, 2),
                new Rival(tcp.latency(TCP), 0.1),
                new Rival(tcp.with("unix", "api=CHANNEL").latency(UNIX), Contest.NO_TARGET)));
        all.add(new Contest(
                "lat-channel",
                "64 B round trip, blocking channel",
                Unit.MICROSECONDS,
                shm.with("api=CHANNEL", "direct").latency(OURS),
                new Rival(ucx, 2)));
        // The same target as for 64 B, so that nothing that only rendezvous writes meet goes unseen.
        all.add(new Contest(
                "lat-1024",
                "1 KiB round trip, Socket",
                Unit.MICROSECONDS,
                shm.with("size=1024").latency(OURS),
                new Rival(NativePeers.ucxLatency(host, 1024), 2)));
        Programs selector = shm.with("api=SELECTOR", "direct");
        all.add(new Contest(
                "lat-selector",
                "64 B round trip, Selector",
                Unit.MICROSECONDS,
                selector.latency(OURS),
                new Rival(ucx, 3)));
        all.add(new Contest(
                "lat-idle",
                "the same with 1,000 idle connections",
                Unit.MICROSECONDS,
                selector.with("idle=1000").latency(OURS),
                new Rival(selector.latency("with none idle"), 2)));
    }

    private void addStreams() {
        for (int size : new int[] {64, 64 << 10, 1 << 20}) {
            String label = size == 64 ? "64 B" : size == 1 << 20 ? "1 MiB" : "64 KiB";
            for (boolean direct : new boolean[] {false, true}) {
                String[] how = {"size=" + size, direct ? "direct" : "heap", direct ? "api=CHANNEL" : "api=SOCKET"};
                List<Rival> rivals = new ArrayList<>();
                for (String test : List.of("stream_bw", "tag_bw")) {
                    rivals.add(new Rival(NativePeers.ucxBandwidth(host, test, size), 1));
                }
                if (size == 1 << 20) {
                    rivals.add(new Rival(tcp.with(how).bandwidth(TCP, 1e9), 3));
                }
                if (size == 1 << 20 && direct) {
                    rivals.add(new Rival(tcp.with(how).with("unix").bandwidth(UNIX, 1e9), Contest.NO_TARGET));
                }
                all.add(new Contest(
                        "bw-" + size + "-" + how[1],
                        label + " writes, " + (direct ? "direct buffer" : "byte[]"),
                        Unit.GIGABYTES_A_SECOND,
                        shm.with(how).bandwidth(OURS, 1e9),
                        rivals));
            }
        }
    }

    private void addOverheads() {
        // Long enough for the compiler to finish: it takes a core, and these differences are small.
        long warmMillis = 9000;
        String solo = "soloMillis=5000";
        Programs withAgent = Programs.onTcp(host, AGENT, AGENT);
        Jvm unselecting = Jvm.withAgent(Jdk.CURRENT, "connect * 1\nbind * 1");
        Programs plain = tcp.paced(warmMillis, 100);
        addRate(
                "crowd",
                "round trips, 64 busy connections",
                shm.with(solo).paced(warmMillis, 200),
                tcp.with(solo).paced(warmMillis, 200),
                roundTrips(Crowd.class),
                1.2);
        addRate(
                "one-request",
                "connections of one request",
                withAgent.paced(warmMillis, 100),
                plain,
                roundTrips(OneRequest.class),
                0.9);
        addRate(
                "unselected",
                "round trips, no rule matches",
                Programs.onTcp(host, unselecting, unselecting).paced(warmMillis, 100),
                plain,
                roundTrips(Latency.class),
                0.97);
        addRate(
                "agentless",
                "round trips, peer has no agent",
                Programs.onTcp(host, PLAIN, AGENT).paced(warmMillis, 100),
                plain,
                roundTrips(Latency.class),
                0.97);
        all.add(new Contest(
                "rest-memory",
                "memory of a process with 5,000 used connections",
                Unit.MEBIBYTES,
                withAgent.memoryAtRest(OURS),
                new Rival(tcp.memoryAtRest(TCP), 300)));
        all.add(new Contest(
                "rest-cpu",
                "its CPU use at rest",
                Unit.PERCENT,
                withAgent.cpuAtRest(OURS),
                new Rival(tcp.cpuAtRest(TCP), 2)));
        all.add(new Contest(
                "startup",
                "JVM start to listening",
                Unit.MILLISECONDS,
                withAgent.startup(OURS),
                new Rival(tcp.startup(TCP), 250)));
    }

    private static Turns.Work roundTrips(Class<?> main) {
        return new Turns.Work(main, Programs.ROUND_TRIP_BYTES);
    }

    private void addRate(String id, String work, Programs ours, Programs theirs, Turns.Work program, double target) {
        all.add(new Contest(
                id,
                work,
                Unit.THOUSANDS_A_SECOND,
                ours.rate(OURS, program),
                new Rival(theirs.rate(TCP, program), target)));
    }

    /** Their programs are built only with the "products" profile. */
    private void addProducts() {

        addProduct("Netty", "Netty requests, 4 connections", 10_000);
        // On two cores its compilers take well over a minute.
        addProduct("Kafka", "Kafka records of 1 KiB, in and out", 100_000);
    }

    private void addProduct(String name, String work, long warmMillis) {
        try {
            Class<?> main = Class.forName(Latency.class.getPackageName() + ".products." + name);
            addRate(
                    name.toLowerCase(Locale.ROOT),
                    work,
                    shm.paced(warmMillis, 300),
                    tcp.paced(warmMillis, 300),
                    new Turns.Work(main, 2 << 10),
                    1);
        } catch (ClassNotFoundException e) {
            System.err.println(name + " is left out: the build had no -Pproducts");
        }
    }

    static List<Contest> inLab(Lab lab) {
        Jvm jvm = Jvm.withAgent(Jdk.CURRENT, Jvm.REQUIRED).flags("-XX:+UseSerialGC");
        Programs verbs = Programs.linked(lab.first, lab.second, jvm, "rdma").with("api=CHANNEL", "direct");
        return List.of(
                new Contest(
                        "verbs-bw",
                        "1 MiB writes on Soft-RoCE (emulated)",
                        Unit.MEGABYTES_A_SECOND,
                        verbs.paced(70_000, 2000).bandwidth(OURS, 1e6),
                        new Rival(NativePeers.ibWriteBw(lab.first, lab.second, 200), 0.85),
                        new Rival(NativePeers.rstream(lab.first, lab.second, 100), 1)),
                new Contest(
                        "verbs-lat",
                        "64 B round trip on Soft-RoCE (emulated)",
                        Unit.MICROSECONDS,
                        verbs.paced(70_000, 2000).latency(OURS),
                        new Rival(NativePeers.ibSendLat(lab.first, lab.second), 1.5)));
    }
}
