package io.rdmasock.core.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmasock.core.common.LinkKind;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The rule files that people have from other products. */
class DialectsTest {
    @TempDir
    Path folder;

    private Rules load(String text, String program) throws IOException, ConfigException {
        return Config.inFile(Files.writeString(folder.resolve("rules"), text).toString(), program)
                .rules();
    }

    private static InetSocketAddress end(String host, int port) {
        return new InetSocketAddress(host, port);
    }

    private static Via accepted(Rules rules, String local, int port, String client) {
        return rules.forAccepted(end(local, port), end(client, 0).getAddress()).via();
    }

    @Test
    void libsdp() throws IOException, ConfigException {
        Rules rules = load("""
                log min-level 9 destination file libsdp.log
                use tcp  client  *      192.0.2.7:*
                use sdp  connect java   192.0.2.0/24:5001-5003
                use sdp  client  ttcp*  *:*
                USE Both client  *      2001:db8::1:80
                use sdp  listen  *      0.0.0.0:8080
                use both server  Kafka  *:9092
                """, "kafka.Kafka");
        assertThat(rules.forConnect(end("192.0.2.7", 5001))).isEqualTo(Policy.PLAIN_TCP);
        assertThat(rules.forConnect(end("192.0.2.8", 5003))).isEqualTo(new Policy(Via.AUTO, true, RdmaOptions.NONE));
        assertThat(rules.forConnect(end("192.0.2.8", 5004))).isEqualTo(Policy.PLAIN_TCP);
        assertThat(rules.forConnect(end("2001:db8::1", 80))).isEqualTo(new Policy(Via.AUTO, false, RdmaOptions.NONE));
        assertThat(rules.forAccepted(end("192.0.2.1", 8080), InetAddress.getLoopbackAddress()))
                .isEqualTo(new Policy(Via.AUTO, false, RdmaOptions.NONE));
        assertThat(accepted(rules, "192.0.2.1", 9092, "192.0.2.2")).isEqualTo(Via.AUTO);
    }

    @ParameterizedTest
    @CsvSource({
        "*,true",
        "java,true",
        "j?v*,true",
        "[h-k]ava,true",
        "[!j]ava,false",
        "jav,false",
        "*.jar,true",
        "app*x,false",
        "*a*a*,true",
        "[,false"
    })
    void aProgramIsAGlobOnJavaOrTheJarsName(String glob, boolean matches) throws IOException, ConfigException {
        assertThat(load("use both client " + glob + " *:*", "shop.jar").all()).hasSize(matches ? 1 : 0);
    }

    @Test
    void jsor() throws IOException, ConfigException {
        Rules rules = load("""
                rdma connect 192.0.2.1 65444
                rdma bind    192.0.2.1 1000-2000
                rdma accept  192.0.2.1 3000 192.0.2.2 192.0.2.3,192.0.2.64/26
                RDMA accept  *         4000 any
                """, "");
        assertThat(rules.forConnect(end("192.0.2.1", 65444))).isEqualTo(new Policy(Via.AUTO, false, RdmaOptions.NONE));
        assertThat(accepted(rules, "192.0.2.1", 1500, "192.0.2.9")).isEqualTo(Via.AUTO);
        assertThat(Stream.of(2, 3, 4, 65).map(last -> accepted(rules, "192.0.2.1", 3000, "192.0.2." + last)))
                .containsExactly(Via.AUTO, Via.AUTO, Via.TCP, Via.AUTO);
        assertThat(accepted(rules, "::1", 4000, "::1")).isEqualTo(Via.AUTO);
        assertThat(rules.mayAccept(end("192.0.2.1", 3000), LinkKind.RDMA)).isTrue();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "use",
                "use sdp client * 192.0.2.1",
                "use sdp client *:*",
                "rdma",
                "rdma accept * *",
                "rdma bind * * all"
            })
    void aLineOfTheWrongShapeIsShownTheRightOne(String line) {
        assertThatThrownBy(() -> load(line, "")).hasMessageContainingAll("rules:1: ", "rule is written");
    }
}
