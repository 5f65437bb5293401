package io.rdmasock.core.link.verbs;

import static io.rdmasock.bindings.verbs.VerbsConstants.RDMA_CM_EVENT_ADDR_CHANGE;
import static io.rdmasock.bindings.verbs.VerbsConstants.RDMA_CM_EVENT_DEVICE_REMOVAL;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.core.common.NetdevAddress;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CmListenersTest extends OnFakeFabric {
    private Runnable listen(String address, int port, String words) throws Exception {
        return FakeDevice.onReactor(
                () -> transport.listen(new InetSocketAddress(address, port), List.of(options(words)), request -> {}));
    }

    private void addAddresses(String... addresses) throws Exception {
        for (String address : addresses) {
            localAddresses.add(new NetdevAddress(InetAddress.getByName(address), 16));
        }
    }

    private void awaitListeners(String... expected) throws InterruptedException {
        await(() -> fabric.listeners.keySet().equals(Set.of(expected)));
    }

    @ParameterizedTest
    @ValueSource(ints = {RDMA_CM_EVENT_DEVICE_REMOVAL, RDMA_CM_EVENT_ADDR_CHANGE})
    void aListenerComesBackAfterItsDeviceIsReset(int event) throws Exception {
        listen("10.0.0.1", 9092, "");
        awaitListeners("10.0.0.1:9092");
        long first = fabric.listeners.get("10.0.0.1:9092");
        fabric.raise(first, event, 0, new byte[0]);
        await(() -> fabric.listeners.getOrDefault("10.0.0.1:9092", first) != first);
    }

    @Test
    void aDualStackListenerTakesIpv4WhateverTheSysctlSays() throws Exception {
        listen("::", 9092, "");
        awaitListeners("0:0:0:0:0:0:0:0:9092");
        assertThat(calls("option")).containsExactly("option 2=0");
    }

    @Test
    void anIwarpCardIsListenedOnOnlyAtItsOwnPort() throws Exception {
        addAddresses("10.0.0.1", "10.9.0.1");
        listen("::", 9092, "");
        listen("10.9.0.1", 9093, "iwarp-port=9092");
        listen("10.0.0.1", 9095, "");
        awaitListeners("10.0.0.1:9092", "10.0.0.1:9095");
        listen("::", 9094, "iwarp-port=7471");
        awaitListeners("10.0.0.1:9092", "10.0.0.1:9095", "10.0.0.1:9094", "10.9.0.1:7471");
    }

    @Test
    void anIwarpListenerTakesANewTypeOfService() throws Exception {
        Runnable stop = listen("10.9.0.1", 9092, "iwarp-port=7471 tos=32");
        awaitListeners("10.9.0.1:7471");
        FakeDevice.onReactor(() -> {
            stop.run();
            return transport.listen(
                    new InetSocketAddress("10.9.0.1", 9092),
                    List.of(options("iwarp-port=7471 tos=104")),
                    request -> {});
        });
        await(() -> calls("option").contains("option 0=104"));
        awaitListeners("10.9.0.1:7471");
    }

    @Test
    void listenersShareARailsAddressAndFindOneThatComesLater() throws Exception {
        addAddresses("10.0.0.1", "10.0.0.2", "10.1.0.1", "10.3.0.1");
        Runnable stopFirst = listen("10.0.0.1", 9092, "rail=10.1.0.0/16,10.2.0.0/16");
        listen("10.0.0.2", 9092, "rail=10.1.0.0/16");
        awaitListeners("10.0.0.1:9092", "10.0.0.2:9092", "10.1.0.1:9092");
        addAddresses("10.2.0.1");
        awaitListeners("10.0.0.1:9092", "10.0.0.2:9092", "10.1.0.1:9092", "10.2.0.1:9092");
        FakeDevice.REACTOR.execute(stopFirst);
        awaitListeners("10.0.0.2:9092", "10.1.0.1:9092");
    }
}
