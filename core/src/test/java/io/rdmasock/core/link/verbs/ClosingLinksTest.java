package io.rdmasock.core.link.verbs;

import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.core.engine.Await;
import java.util.List;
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
            return had
                    && steps.add(
                            "free " + name + (Thread.currentThread().getName().equals("helper") ? " on helper" : ""));
        }

        @Override
        void destroy() {
            steps.add("destroy " + name);
        }
    }

    @Test
    void memoryComesFromTheOldestLinkFirst() {
        ClosingLinks closing =
                new ClosingLinks(OnSoftDevice.newReactor(), new BlockingCalls("helper", 1), HOURS.toNanos(1));
        FakeLink older = new FakeLink("older");
        closing.add(older);
        closing.add(new FakeLink("newer"));
        closing.add(older);

        assertThat(closing.freeOldestBuffers()).isTrue();
        assertThat(closing.freeOldestBuffers()).isTrue();
        assertThat(closing.freeOldestBuffers()).isFalse();
        assertThat(steps).containsExactly("free older", "free newer");
    }

    @Test
    void everyLinkIsShutDownOffTheReactorAndThenDestroyedOnce() throws Exception {
        ClosingLinks closing =
                new ClosingLinks(OnSoftDevice.newReactor(), new BlockingCalls("helper", 1), MILLISECONDS.toNanos(20));
        FakeLink first = new FakeLink("first");
        closing.add(first);
        Thread.sleep(10);
        closing.add(new FakeLink("second"));
        closing.add(first);
        Await.until("both are destroyed", () -> steps.contains("destroy second"));
        closing.add(first);
        closing.add(new FakeLink("third"));
        Await.until("the third is destroyed", () -> steps.contains("destroy third"));

        assertThat(steps).hasSize(6).containsSubsequence("destroy first", "destroy second", "destroy third");
        for (String name : List.of("first", "second", "third")) {
            assertThat(steps).containsSubsequence("free " + name + " on helper", "destroy " + name);
        }
    }
}
