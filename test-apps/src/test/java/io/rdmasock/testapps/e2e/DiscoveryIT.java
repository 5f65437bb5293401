package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.testapps.apps.LateAccept;
import io.rdmasock.testapps.apps.Many;
import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.Gates;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import io.rdmasock.testapps.harness.Pair;
import java.io.IOException;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** TCP's address has no device, and its host part is not that of any address that has one. */
class DiscoveryIT extends OnDevice {
    private static final String SERVER = "198.18.2.77";
    private static final String RULES =
            "connect * * via=rdma discovery-port=7472\nbind * * via=rdma discovery-port=7472\n";
    private static final String REQUIRED = RULES.replaceFirst("\n", " mode=require\n");

    /**
     * Sends one right query after several wrong ones, until that is answered, and prints which have been. The server
     * takes them in order.
     */
    private static final String QUERIES = """
            use IO::Socket::INET; use IO::Select;
            ($server, $port) = @ARGV;
            ($client, $stranger, $former) = map { "198.18.2.$_" } 1, 2, 3;
            sub tcp { IO::Socket::INET->new(LocalAddr => $_[0], PeerAddr => $server, PeerPort => $_[1]) or die $! }
            sub mapped { "\\0" x 10 . "\\xff\\xff" . inet_aton($_[0]) }
            sub query { pack 'a4 C x3 n n a16 a16 Q> x544', 'RSKD', 1, $_[1], $_[2], mapped($_[0]), mapped($server), 7 }
            $open = tcp($client, $port);
            $ended = tcp($former, $port); $ended->shutdown(1); $ended->read($nothing, 1);
            $other = IO::Socket::INET->new(LocalAddr => $server, Listen => 1);
            $elsewhere = tcp($stranger, $other->sockport);
            $right = query($client, $open->sockport, $port);
            @cases = (
                [unconnected => $stranger, query($stranger, 40000, $port)],
                [borrowed => $stranger, $right],
                [elsewhere => $stranger, query($stranger, $elsewhere->sockport, $other->sockport)],
                [ended => $former, query($former, $ended->sockport, $port)],
                [short => $client, substr($right, 0, -1)],
                [empty => $client, ''],
                [sibling => $client, query($client, 40000, $port)],
                [right => $client, $right]);
            push @$_, IO::Socket::INET->new(Proto => 'udp', LocalAddr => $_->[1]) for @cases;
            for (1 .. 600) {
                send $_->[3], $_->[2], 0, pack_sockaddr_in(7472, inet_aton($server)) for @cases;
                last if IO::Select->new($cases[-1][3])->can_read(0.1);
            }
            for (grep { IO::Select->new($_->[3])->can_read(0) } @cases) {
                $_->[3]->recv($answer, 9000);
                print "$_->[0] ", length $answer, "\\n";
            }
            """;

    /** Answers every query with an address at which nothing listens. */
    private static final String LIAR = """
            use IO::Socket::INET;
            $socket = IO::Socket::INET->new(Proto => 'udp', LocalAddr => $ARGV[0], LocalPort => 7472) or die $!;
            $| = 1; print "port 7472\\n";
            for (1 .. 10000) {
                $socket->recv($query, 9000);
                $socket->send(pack 'a4 C C a46 x10 n a4 C', 'RSKD', 2, 1, substr($query, 6), 0xffff, inet_aton('198.18.1.99'), 24);
            }
            """;

    @BeforeEach
    void addAddresses() throws IOException {
        host.shell("for n in 2 3 77; do ip address add 198.18.2.$n/32 dev lo; done");
    }

    private Flow startFlow(String rules, String... arguments) throws IOException {
        return Flow.start(
                host,
                Jvm.withAgent(Jdk.CURRENT, rules),
                Stream.concat(Stream.of("host=" + SERVER), Stream.of(arguments)).toArray(String[]::new));
    }

    @Test
    void streamsTakeBothRailsAndOutliveTheCutOfOne() throws IOException {
        Flow flow = startFlow(REQUIRED + "set shared-links false", "streams=2", "pauseMillis=50");
        Child client = flow.pair().client();
        client.awaitThat(
                "used both rails",
                () -> Math.min(
                                host.counts(client, 0).bytes(),
                                host.counts(client, 1).bytes())
                        > 10 << 20);

        host.set("soft0.down=1");
        long before = host.counts(client, 1).bytes();
        flow.goesOn();

        client.awaitThat("went on by RDMA", () -> host.counts(client, 1).bytes() > before + (32 << 20));
        flow.endsIntact();
        for (Child end : flow.pair().both()) {
            assertThat(end.report().json().getAsJsonObject("rails").keySet())
                    .containsExactlyInAnyOrder("198.18.0.0/24", "198.18.1.0/24");
        }
    }

    @Test
    void aRequiredConnectNeedNotHaveBeenAccepted() throws IOException {
        Gates gates = new Gates(host);
        Pair pair = Pair.start(
                host, Jvm.withAgent(Jdk.CURRENT, REQUIRED), LateAccept.class, "host=" + SERVER, gates.argument());

        pair.client().value("connected");

        gates.open("accept");
        assertThat(host.counts(pair.succeed().client()).bytes()).isGreaterThan(1000 * 64);
    }

    @Test
    void onlyAHostWithASelectedConnectionIsAnsweredAndWithFewerBytesThanItSent() throws IOException {
        Child server = Jvm.withAgent(Jdk.CURRENT, RULES).start(host, Many.class, "host=0.0.0.0");

        Child queries = host.start("perl", "-e", QUERIES, SERVER, server.value("port"));

        assertThat(queries.succeed().out().lines()).containsExactly("sibling 86", "right 86");
    }

    @Test
    void aTakenPortAndItsFalseAnswersCostOnlyTheLink() throws IOException {
        host.start("perl", "-e", LIAR, SERVER).value("port");

        Flow flow = startFlow(RULES);

        Child server = flow.pair().server();
        Child client = flow.pair().client();
        server.awaitThat("named the port", () -> server.err().contains(SERVER + ":7472 until it is free"));
        client.awaitThat("named the address", () -> client.err().contains("at 198.18.1.99 on the rail"));
        flow.goesOn();
        flow.endsIntact();
        assertThat(host.counts().bytes()).isZero();
    }

    /** TCP leads to another server, and the offer to this one, as after a false answer. */
    @Test
    void aServerRefusesTheOfferOfAHostThatHasNoConnectionToIt() throws IOException {
        String port = Jvm.withAgent(Jdk.CURRENT, RULES)
                .start(host, Many.class, "host=0.0.0.0")
                .value("port");
        String plainPort =
                Jvm.plain(Jdk.CURRENT).start(host, Many.class, "host=" + SERVER).value("port");
        host.shell("""
                nft 'add table ip t; add chain ip t c { type nat hook output priority 0; }'
                nft add rule ip t c tcp dport %s dnat to %s:%s
                """.formatted(port, SERVER, plainPort));
        Jvm jvm = Jvm.withAgent(Jdk.CURRENT, "connect * * via=rdma mode=require rail=" + host.address());

        Child client = jvm.start(host, Many.class, "host=" + SERVER, "port=" + port);

        assertThat(client.status()).isEqualTo(1);
        assertThat(client.err()).contains("ConnectException", "the listener does not know the connection");
    }

    @Test
    void selftestNamesABlockedPortAndDoesNotBlameRoce() throws IOException {
        host.shell("""
                nft 'add table inet t; add chain inet t c { type filter hook input priority 0; }'
                nft add rule inet t c udp dport 7472 drop
                """);
        Commands jar = new Commands(host, Jdk.CURRENT);

        SelftestRun run = SelftestRun.start(jar, jar, SERVER, "--via", "rdma", "--discovery-port", "7472");

        run.failsAt("link", "did not name its RDMA addresses", "a firewall may drop UDP");
        assertThat(run.client().out()).doesNotContain("4791");
        run.reportNamesNobody("root");
    }

    @Test
    void aMeasurementKnowsTheOption() throws IOException {
        Commands jar = new Commands(host, Jdk.CURRENT);
        Child server = jar.serve("lat", "--via", "rdma", "--discovery-port", "7472");

        Child client = jar.start("lat", "--via", "rdma", "--discovery-port", "7472", "-s", "4k", "-n", "200", SERVER);

        assertThat(client.succeed().out()).contains("link rdma, device soft");
        assertThat(host.counts().bytes()).isGreaterThan(200 * 4096);
        server.succeed();
    }
}
