package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.testapps.apps.Api;
import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.DeviceHost;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.TestHost;
import java.io.IOException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Injects the faults of {@link FaultInjectionIT} on the software RDMA device, with late DMA. */
class DeviceFaultInjectionIT extends WithSweeps {
    private DeviceHost device;

    @BeforeEach
    void openDevice() throws IOException {
        device = new DeviceHost();
        device.set("late_us=100");
    }

    @AfterEach
    void closeDevice() throws IOException {
        device.close();
    }

    @Override
    TestHost sweptHost() {
        return device;
    }

    @Override
    String link() {
        return "rdma";
    }

    @ParameterizedTest
    @CsvSource({
        "ALLOCATION, connector, SOCKET,   require, false, 60",
        "ALLOCATION, acceptor,  SELECTOR, require, false, 60",
        "COPY,       connector, SELECTOR, require, false, 40",
        "FULL_HEAP,  acceptor,  CHANNEL,  require, false, 20",
        "STACK,      connector, CHANNEL,  require, false, 60",
        "COPY,       acceptor,  SOCKET,   require, true,  30"
    })
    void aFaultLeavesTheStreamRightOrReset(
            String fault, String faulty, Api api, String mode, boolean shared, int samples) throws IOException {
        sweep(fault, faulty, api, Jdk.CURRENT, mode, shared, samples);
    }

    @Tag("full")
    @ParameterizedTest
    @CsvSource({
        "ALLOCATION, connector, SELECTOR, require, false, 100000",
        "ALLOCATION, acceptor,  SOCKET,   require, false, 100000",
        "ALLOCATION, connector, CHANNEL,  prefer,  false, 60",
        "COPY,       acceptor,  SOCKET,   require, false, 100000",
        "FULL_HEAP,  connector, SELECTOR, require, false, 50",
        "STACK,      acceptor,  SELECTOR, require, false, 300",
        "ALLOCATION, connector, SOCKET,   require, true,  100000",
        "STACK,      acceptor,  SELECTOR, require, true,  300"
    })
    void soDoManyMoreOnTheNewestJdk(String fault, String faulty, Api api, String mode, boolean shared, int samples)
            throws IOException {
        sweep(fault, faulty, api, Jdk.newest(), mode, shared, samples);
    }

    private void sweep(String fault, String faulty, Api api, Jdk jdk, String mode, boolean shared, int samples)
            throws IOException {
        String rules = mode.equals("require") ? OnDevice.REQUIRE_RDMA : OnDevice.PREFER_RDMA;
        // A shared link keeps its memory until it has been idle, and the sweep ends with a check for leaks.
        String settings = "set max-pinned 256m\nset idle-timeout 2s\n";
        Child child = sweepOn(shared, fault, faulty, api, jdk, rules + settings, samples);

        assertThat(child.number("intact") + child.number("cut-short"))
                .as("rounds in which a fault was injected")
                .isGreaterThan(Math.min(samples, child.number("points")) / 2);
        assertThat(device.counts(child).sendBytes()).isPositive();
        assertThat(
                        shared
                                ? child.report().count("sharedLinks.sent")
                                : device.counts(child).writeBytes())
                .isPositive();
    }
}
