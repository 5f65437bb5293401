package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import java.io.IOException;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("products")
class VerbsProductsIT extends InLab {
    @Test
    void nettyRunsOnEpollBetweenTwoGuests() throws IOException, ClassNotFoundException {
        Child client = lab.start(
                        jvm(Jdk.CURRENT, Jvm.REQUIRED), ProductsIT.product("Netty"), "warmMillis=3000", "millis=4000")
                .succeed()
                .client();
        assertThat(client.value("transport")).isEqualTo("epoll");
        assertThat(client.report().count("connections.rdma")).isEqualTo(4);
        assertThat(client.report().bytes("rdma")).isGreaterThan(2048 * client.number("count"));
        assertThat(client.report().share("rdma")).isGreaterThan(0.85);
    }
}
