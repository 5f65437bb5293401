package io.rdmasock.agent.rewrite;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.util.Objects;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NettyRewriterTest {
    /** Stands in for Netty's class. */
    public static final class Probe {
        private Probe() {}

        public static boolean isAvailable() {
            return true;
        }
    }

    @ParameterizedTest
    @CsvSource({
        "io/netty/channel/epoll/Epoll,false",
        "com/shop/shaded/x/channel/epoll/Epoll,false",
        "a/channel/uring/IoUring,false",
        "com/shop/channel/Epoll,true"
    })
    void nativeTransportsAreUnavailableUnderAnyPrefix(String name, boolean available)
            throws IOException, ReflectiveOperationException {
        byte[] original;
        try (InputStream in = Probe.class.getResourceAsStream("NettyRewriterTest$Probe.class")) {
            original = in.readAllBytes();
        }
        byte[] bytes = Objects.requireNonNullElse(
                NettyRewriter.steeringToNio().transform(null, name, null, null, original), original);
        Class<?> loaded = new ClassLoader(null) {
            Class<?> define() {
                return defineClass(null, bytes, 0, bytes.length);
            }
        }.define();
        assertThat(loaded.getMethod("isAvailable").invoke(null)).isEqualTo(available);
    }
}
