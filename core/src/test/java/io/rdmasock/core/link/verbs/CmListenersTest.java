package io.rdmasock.core.link.verbs;

import static io.rdmasock.bindings.verbs.VerbsConstants.RDMA_CM_EVENT_ADDR_CHANGE;
import static io.rdmasock.bindings.verbs.VerbsConstants.RDMA_CM_EVENT_DEVICE_REMOVAL;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.bindings.verbs.VerbsStructs.RdmaCmEvent;
import io.rdmasock.core.engine.Await;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CmListenersTest extends WithTransport {
    private static void awaitListeners(String... expected) throws IOException {
        Await.until("ids listen at " + Set.of(expected), () -> listeners().equals(Set.of(expected)));
    }

    @ParameterizedTest
    @ValueSource(ints = {RDMA_CM_EVENT_DEVICE_REMOVAL, RDMA_CM_EVENT_ADDR_CHANGE})
    void aListenerComesBackAfterItsDeviceIsReset(int event) throws Exception {
        listen(ON_SOFT0, 9092, "");
        awaitListeners("198.18.0.1:9092");
        editEvents(removal -> removal.putInt(RdmaCmEvent.EVENT, event));
        shell("softnic removed=1");
        awaitListeners();
        shell("softnic removed=0");
        awaitListeners("198.18.0.1:9092");
    }

    @Test
    void aDualStackListenerTakesIpv4WhateverTheSysctlSays() throws Exception {
        List<String> options = watchOptions();
        listen("::", 9092, "");
        awaitListeners("*:9092");
        assertThat(options).containsExactly("2=0");
    }

    @Test
    void anIwarpCardIsListenedOnOnlyAtItsOwnPort() throws Exception {
        useIwarp();
        listen("::", 9092, "");
        listen(ON_SOFT1, 9093, "iwarp-port=9092");
        listen(ON_SOFT0, 9095, "");
        awaitListeners("198.18.0.1:9092", "198.18.0.1:9095");
        listen("::", 9094, "iwarp-port=7471");
        awaitListeners("198.18.0.1:9092", "198.18.0.1:9095", "198.18.0.1:9094", "198.18.1.1:7471");
    }

    @Test
    void anIwarpListenerTakesANewTypeOfService() throws Exception {
        useIwarp();
        List<String> options = watchOptions();
        Runnable stop = listen(ON_SOFT1, 9092, "iwarp-port=7471 tos=32");
        awaitListeners("198.18.1.1:7471");
        // In one turn of the reactor, as when the rules are reloaded.
        Await.on(reactor, () -> {
            stop.run();
            return listenNow(transport, new InetSocketAddress(ON_SOFT1, 9092), options("iwarp-port=7471 tos=104"));
        });
        Await.until("the new type is set", () -> options.contains("0=104"));
        awaitListeners("198.18.1.1:7471");
    }

    @Test
    void listenersShareARailsAddressAndFindOneThatComesLater() throws Exception {
        shell("ip address add 198.18.0.2/24 dev eth0; ip address add 198.18.4.1/24 dev eth1");
        Runnable stopFirst = listen(ON_SOFT0, 9092, "rail=198.18.1.0/24,198.18.3.0/24");
        listen("198.18.0.2", 9092, "rail=198.18.1.0/24");
        awaitListeners("198.18.0.1:9092", "198.18.0.2:9092", "198.18.1.1:9092");
        shell("ip address add 198.18.3.1/24 dev eth1");
        awaitListeners("198.18.0.1:9092", "198.18.0.2:9092", "198.18.1.1:9092", "198.18.3.1:9092");
        reactor.execute(stopFirst);
        awaitListeners("198.18.0.2:9092", "198.18.1.1:9092");
    }
}
