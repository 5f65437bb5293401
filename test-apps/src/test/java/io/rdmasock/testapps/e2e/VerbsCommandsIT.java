package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import io.rdmasock.testapps.apps.Many;
import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.Guest;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import io.rdmasock.testapps.harness.Project;
import java.io.IOException;
import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class VerbsCommandsIT extends InLab {
    private static Commands in(Guest guest) {
        return new Commands(guest, Jdk.CURRENT);
    }

    @Test
    void devicesAgreesWithIbvDevinfoAndDoctorFindsNoFault() throws IOException {
        Child doctor = in(lab.second).start("doctor");
        JsonObject port = Commands.list(Commands.json(in(lab.first).start("devices", "--json")), "ports")
                .get(0);
        Function<String, String> field = name -> port.get(name).getAsString();
        String info = lab.first.shell("ibv_devinfo -v").replaceAll("[ \t]+", " ");
        assertThat(info)
                .contains(
                        "hca_id: " + field.apply("device"),
                        "node_guid: " + field.apply("guid"),
                        "state: PORT_" + field.apply("state"),
                        "link_layer: " + field.apply("linkLayer"),
                        "active_mtu: " + field.apply("activeMtu"),
                        "max_mtu: " + field.apply("maxMtu"));
        assertThat(Commands.list(port, "gids"))
                .hasSize(info.split("GID\\[", -1).length - 1)
                .allMatch(gid -> gid.get("type").getAsString().equals("RoCE v2"));
        assertThat(port.get("addresses").toString()).contains(lab.first.address());
        assertThat(doctor.succeed().out())
                .containsPattern("ok +libraries")
                .containsPattern("ok +port +rxe0:1 is ACTIVE");
    }

    /** The measurements of lat and bw are also steps of selftest, so they need {@code -DeveryPairing=true}. */
    static List<String> measurements() {
        return Boolean.getBoolean("everyPairing") ? List.of("ping", "lat", "bw") : List.of("ping");
    }

    @ParameterizedTest
    @MethodSource("measurements")
    void aMeasurementNamesItsDevice(String command) throws IOException {
        Child server = in(lab.first).serve(command, "-d", "rxe0");
        Guest.Wire before = lab.second.wire();
        Child client = in(lab.second).start(command, "-d", "rxe0", "-s", "4k", "-n", "200", lab.first.address());
        assertThat(client.succeed().out())
                .contains("link rdma, device rxe0:1")
                .containsPattern("rdma +4096 +200 .*\ntcp +4096 +200 ");
        Guest.Wire sent = lab.second.wire().since(before);
        assertThat(sent.sends() + sent.writes()).isGreaterThan(200 * 4096);
        server.succeed();
    }

    @Test
    void onlyTheJvmsOwnUserAndRootMayCommandIt() throws IOException {
        Child server = jvm(Jdk.CURRENT, Jvm.EVERYTHING).start(lab.first, Many.class);
        server.awaitThat(
                "took commands", () -> lab.first.shell("cat /proc/net/unix").contains("rdma-sock/control"));
        lab.first.shell("cp '" + Project.AGENT + "' /dev/shm/agent.jar; chmod a+r /dev/shm/agent.jar");
        Child stranger = lab.first.start(
                "env",
                "-C",
                "/",
                "setpriv",
                "--reuid=65534",
                Jdk.CURRENT.java(),
                "-Djava.io.tmpdir=/dev/shm",
                "-XX:TieredStopAtLevel=1",
                "-jar",
                "/dev/shm/agent.jar",
                "off",
                "" + server.pid());
        assertThat(stranger.status()).isEqualTo(1);
        assertThat(stranger.err()).contains("only the process's own user and root");
        assertThat(server.err()).doesNotContain("switched off");
    }
}
