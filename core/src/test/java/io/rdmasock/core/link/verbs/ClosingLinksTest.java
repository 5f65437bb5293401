package io.rdmasock.core.link.verbs;

import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.Test;

class ClosingLinksTest {
    private final BlockingQueue<String> steps = new LinkedBlockingQueue<>();

    private final class FakeLink extends ClosingLinks.Entry {
        private final String name;
        private boolean hasBuffers = true;

        FakeLink(String name) {
            this.name = name;
        }

        @Override
        boolean freeBuffers() {
            boolean had = hasBuffers;
            hasBuffers = false;
            return had && steps.add("free " + name);
        }

        @Override
        void destroy() {
            steps.add("destroy " + name);
        }
    }

    @Test
    void memoryComesFromTheOldestLinkFirstAndEachLinkIsDestroyedOnce() {
        ClosingLinks closing = new ClosingLinks(OnSoftDevice.newReactor(), HOURS.toNanos(1));
        FakeLink older = new FakeLink("older");
        closing.add(older);
        closing.add(new FakeLink("newer"));
        closing.add(older);

        assertThat(closing.freeOldestBuffers()).isTrue();
        assertThat(closing.freeOldestBuffers()).isTrue();
        assertThat(closing.freeOldestBuffers()).isFalse();
        assertThat(closing.destroyOldest()).isTrue();
        closing.add(older);
        assertThat(closing.destroyOldest()).isTrue();
        assertThat(closing.destroyOldest()).isFalse();
        assertThat(steps).containsExactly("free older", "free newer", "destroy older", "destroy newer");
    }

    @Test
    void theReactorDestroysEveryLinkWhenItsDelayIsOver() throws InterruptedException {
        ClosingLinks closing = new ClosingLinks(OnSoftDevice.newReactor(), MILLISECONDS.toNanos(20));
        closing.add(new FakeLink("first"));
        Thread.sleep(10);
        closing.add(new FakeLink("second"));
        assertThat(steps.poll(1, MINUTES)).isEqualTo("destroy first");
        assertThat(steps.poll(1, MINUTES)).isEqualTo("destroy second");
        closing.add(new FakeLink("third"));
        assertThat(steps.poll(1, MINUTES)).isEqualTo("destroy third");
    }
}
