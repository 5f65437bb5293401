package io.rdmasock.core.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

/** Whatever a file holds, it loads or gets a one-line error with its line number. */
class RuleFilePropertiesTest {
    private static final String SEED = "1";
    private static final List<String> LINES = List.of(
            "connect 192.0.2.0/24 9092-9094,80 device=mlx5_0:1 mode=require",
            "bind [2001:db8::]/32 1024-* via=rdma # why",
            "bind ::ffff:192.0.2.1/120 -80",
            "set eager-limit 16k",
            "set spin 50us",
            "set report \"a b\"",
            "use sdp client [h-k]a*?a 2001:db8::1:80",
            "rdma accept * 80 192.0.2.2,192.0.2.3 all");

    private static void loadsOrSaysWhy(byte[] content) {
        try {
            Rules rules = RuleParser.parse("f", RuleText.decode(content), new Settings(), List.of("java"));
            for (Rule rule : rules.all()) {
                assertThat(rule.line()).isPositive();
                if (!(rule.hosts() instanceof Hosts.Named)) {
                    rule.hosts().contains(new byte[4]);
                    rule.hosts().contains(new byte[16]);
                }
            }
        } catch (ConfigException e) {
            assertThat(e.getMessage()).containsPattern("^f:[1-9]\\d*: ").doesNotContain("\n", "null");
        }
    }

    @Property(seed = SEED)
    void anyBytes(@ForAll byte[] content) {
        loadsOrSaysWhy(content);
    }

    @Property(seed = SEED)
    void validLinesWithTypos(@ForAll Random random) {
        StringBuilder text = new StringBuilder(LINES.get(random.nextInt(LINES.size())));
        String keys = " \t\r\n#*-,:./[]%=\"!?0159afmx\u00a0\u0663";
        for (int typos = random.nextInt(5); typos > 0 && !text.isEmpty(); typos--) {
            int at = random.nextInt(text.length());
            text.replace(
                    at,
                    at + random.nextInt(4),
                    ("" + keys.charAt(random.nextInt(keys.length())))
                            .repeat(random.nextInt(3) == 0 ? random.nextInt(22) : 1));
        }
        loadsOrSaysWhy(text.toString().getBytes(random.nextBoolean() ? UTF_8 : StandardCharsets.UTF_16));
    }

    @Property(seed = SEED)
    void anAddressAsJavaPrintsItMatchesItself(@ForAll long high, @ForAll long low, @ForAll boolean v4)
            throws Exception {
        byte[] bytes =
                Arrays.copyOf(ByteBuffer.allocate(16).putLong(high).putLong(low).array(), v4 ? 4 : 16);
        InetAddress address = InetAddress.getByAddress(bytes);
        Hosts hosts = Hosts.parse(address.getHostAddress(), "");
        byte[] own = address.getAddress();
        assertThat(hosts.contains(own)).isTrue();
        own[own.length - 1] ^= 1;
        assertThat(hosts.contains(own)).isFalse();
    }
}
