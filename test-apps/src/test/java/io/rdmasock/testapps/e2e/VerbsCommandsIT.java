package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.TestHost;
import java.io.IOException;
import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class VerbsCommandsIT extends OnDevice {
    @Test
    void devicesAgreesWithIbvDevinfoAndDoctorFindsNoFault() throws IOException {
        describe(new DeviceFabric(host), "soft0");
    }

    static void describe(Fabric fabric, String device) throws IOException {
        TestHost server = fabric.serverHost();
        Child doctor = new Commands(fabric.clientHost(), Jdk.CURRENT).start("doctor");
        Child devices = new Commands(server, Jdk.CURRENT).start("devices", "--json");
        JsonObject port = Commands.list(Commands.json(devices), "ports").get(0);
        Function<String, String> field = name -> port.get(name).getAsString();
        String info = server.shell("ibv_devinfo -v -d " + device).replaceAll("[ \t]+", " ");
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
        assertThat(port.get("addresses").toString()).contains(server.address());
        assertThat(doctor.succeed().out())
                .containsPattern("ok +libraries")
                .containsPattern("ok +register +" + device + " registers a page")
                .containsPattern("ok +port +" + device + ":1 is ACTIVE");
    }

    @Test
    void doctorFindsOutThatADeviceRegistersNoMemory() throws IOException {
        host.set("memlock=1");
        Child doctor = new Commands(host, Jdk.CURRENT, List.of("prlimit", "--memlock=0")).start("doctor");
        assertThat(doctor.status()).isEqualTo(1);
        assertThat(doctor.out()).containsPattern("fault +register +soft0 registers no memory: .*ibv_reg_mr");
    }

    @ParameterizedTest
    @ValueSource(strings = {"ping", "lat", "bw"})
    void aMeasurementNamesItsDevice(String command) throws IOException {
        Commands jar = new Commands(host, Jdk.CURRENT);
        Child server = jar.serve(command, "--via", "rdma", "-d", "soft0");
        Child client = jar.start(command, "--via", "rdma", "-d", "soft0", "-s", "4k", "-n", "200", host.address());
        assertThat(client.succeed().out())
                .contains("link rdma, device soft0:1")
                .containsPattern("rdma +4096 +200 .*\ntcp +4096 +200 ");
        assertThat(host.counts(0).bytes()).isGreaterThan(200 * 4096);
        server.succeed();
    }
}
