package io.rdmasock.core.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmasock.core.common.LinkKind;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ConfigTest {
    private static final InetAddress CLIENT = InetAddress.getLoopbackAddress();

    @TempDir
    Path folder;

    private final Properties properties = new Properties();

    private Config load(byte[] content) throws IOException, ConfigException {
        return Config.load(Files.write(folder.resolve("rules.conf"), content).toString(), properties, Map.of());
    }

    private Config load(String text) throws IOException, ConfigException {
        return load(text.getBytes(UTF_8));
    }

    private static InetSocketAddress end(String host, int port) {
        return new InetSocketAddress(host, port);
    }

    @Test
    void theFirstMatchWinsAndTheRestStaysOnTcp() throws Exception {
        Rules rules = load("""
                        connect 192.0.2.7     *          via=tcp
                        connect 192.0.2.0/24  9092-9094  device=mlx5_0:1 mode=require
                        bind    *             9092
                        """).rules();

        assertThat(rules.forConnect(end("192.0.2.7", 9092))).isEqualTo(Policy.PLAIN_TCP);
        assertThat(rules.forConnect(end("192.0.2.8", 9094)))
                .isEqualTo(new Policy(
                        Via.AUTO,
                        true,
                        new RdmaOptions(
                                new Device("mlx5_0", 1),
                                RdmaOptions.NO_TOS,
                                List.of(),
                                RdmaOptions.NO_PORT,
                                RdmaOptions.NO_PORT)));
        assertThat(rules.forConnect(end("192.0.2.8", 9095))).isEqualTo(Policy.PLAIN_TCP);
        assertThat(rules.forAccepted(end("::1", 9092), CLIENT).via()).isEqualTo(Via.AUTO);
        assertThat(rules.forAccepted(end("::1", 9093), CLIENT).via()).isEqualTo(Via.TCP);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            192.0.2.77/24 *           | 192.0.2.1     | 1     | true
            192.0.2.128/25 *          | 192.0.2.127   | 1     | false
            0.0.0.0/0 *               | ::1           | 1     | false
            [2001:db8::]/32 *         | 2001:db8:5::1 | 1     | true
            2001:db8::1 *             | 2001:db8::2   | 1     | false
            ::ffff:192.0.2.1 *        | 192.0.2.1     | 1     | true
            localhost *               | 127.0.0.1     | 1     | true
            * 1024-*                  | ::1           | 65535 | true
            * 1024-                   | ::1           | 1023  | false
            * *-80                    | ::1           | 80    | true
            * -80                     | ::1           | 81    | false
            * 80,443,8000-8080        | ::1           | 443   | true
            * 80,443,8000-8080        | ::1           | 444   | false
            """)
    void addressesAndPorts(String rule, String host, int port, boolean matches) throws Exception {
        assertThat(load("CONNECT " + rule).rules().forConnect(end(host, port)).via())
                .isEqualTo(matches ? Via.AUTO : Via.TCP);
    }

    @Test
    void aSubnetRuleCoversAWildcardListener() throws Exception {
        Rules rules = load("bind 192.0.2.0/24 * via=rdma").rules();

        assertThat(rules.mayAccept(end("0.0.0.0", 40000), LinkKind.RDMA)).isTrue();
        assertThat(rules.mayAccept(end("0.0.0.0", 40000), LinkKind.SHM)).isFalse();
        assertThat(rules.mayAccept(end("127.0.0.1", 40000), LinkKind.RDMA)).isFalse();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            conect * *                    | unknown word "conect"; did you mean "connect"?
            connect * 99999               | "99999" is not a port; ports run from 0 to 65535
            connect * 90-80               | the port range 90-80 runs backwards
            connect 192.0.2.0/33 *        | the prefix length "33" is not a number from 0 to 32
            connect 192.0.2 *             | "192.0.2" is not *, a host name, an IP address or ADDRESS/PREFIX
            connect * * via=rdam          | unknown link "rdam"; did you mean "rdma"?
            connect * * via=shm via=shm   | the option via is given twice
            bind * * mode=require         | mode is for connect rules only: the connecting side makes the offer
            set max-link 5                | unknown setting "max-link"; did you mean "max-links"?
            set eager-limit 16q           | eager-limit takes a size, as in 512, 16k, 8m or 1g, not "16q"
            set spin 50                   | spin takes a time with its unit, as in 50us, 20ms, 5s or 2m, not "50"
            use sdb client * *:*          | unknown family "sdb"; did you mean "sdp"?
            rdma acept * * all            | unknown action "acept"; did you mean "accept"?
            """)
    void aMistakeNamesItsLineAndCause(String line, String cause) {
        assertThatThrownBy(() -> load("# rules\n\n" + line)).hasMessage(folder.resolve("rules.conf") + ":3: " + cause);
    }

    @ParameterizedTest
    @CsvSource({
        "UTF-8,false",
        "UTF-8,true",
        "UTF-16LE,true",
        "UTF-16BE,true",
        "UTF-16LE,false",
        "UTF-16BE,false",
        "ISO-8859-1,false"
    })
    void filesLoadAsEditorsSaveThem(String charset, boolean marked) throws Exception {
        String text = (marked ? "\uFEFF" : "")
                + "# caf\u00e9\r\nbind\t*\t80 # web\r\nconnect * 81\r\nset report m\u00fcller.json";
        Config config = load(text.getBytes(charset));
        Rules rules = config.rules();

        assertThat(config.settings().text(Setting.REPORT)).isEqualTo("m\u00fcller.json");
        assertThat(rules.forAccepted(end("::1", 80), CLIENT).via()).isEqualTo(Via.AUTO);
        assertThat(rules.forConnect(end("::1", 81)).via()).isEqualTo(Via.AUTO);
    }

    @Test
    void aHugeFileIsRefused() {
        assertThatThrownBy(() -> Config.load("/dev/zero", properties, Map.of()))
                .hasMessageContaining("larger than 1 MiB");
    }

    @Test
    void aPropertyOverridesASetLine() throws Exception {
        properties.setProperty("rdmasock.spin", "2ms");
        Settings settings = load("set spin 50us\nset eager-limit 16k\nset report /tmp/a b#c.json # why")
                .settings();

        assertThat(settings.number(Setting.SPIN)).isEqualTo(2_000_000);
        assertThat(settings.number(Setting.EAGER_LIMIT)).isEqualTo(16_384);
        assertThat(settings.text(Setting.REPORT)).isEqualTo("/tmp/a b#c.json");
    }

    @Test
    void theRuleFileIsTheFirstThatIsNamed() throws Exception {
        List<String> files = new ArrayList<>();
        for (String name : List.of("argument", "property", "variable", "sdp")) {
            files.add(Files.writeString(folder.resolve(name), "").toString());
        }
        Map<String, String> environment = Map.of("RDMA_SOCK_CONFIG", files.get(2));
        properties.setProperty("com.sun.sdp.conf", files.get(3));
        assertThat(Config.load(null, properties, Map.of()).file()).isEqualTo(files.get(3));
        assertThat(Config.load(null, properties, environment).file()).isEqualTo(files.get(2));
        properties.setProperty("rdmasock.config", files.get(1));
        assertThat(Config.load("", properties, environment).file()).isEqualTo(files.get(1));
        assertThat(Config.load(files.get(0), properties, environment).file()).isEqualTo(files.get(0));
    }

    @Test
    void withoutAFileNothingUsesRdma() throws Exception {
        Rules rules = Config.load(null, properties, Map.of()).rules();

        assertThat(rules.forConnect(end("192.0.2.1", 80)).via()).isEqualTo(Via.SHM);
        assertThat(rules.mayAccept(end("0.0.0.0", 80), LinkKind.RDMA)).isFalse();
    }
}
