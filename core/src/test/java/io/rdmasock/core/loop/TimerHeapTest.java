package io.rdmasock.core.loop;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.core.common.Clock;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;

class TimerHeapTest {
    @Test
    void timersComeOutByTimeAndThenByArrival() {
        Random random = new Random(1);
        TimerHeap heap = new TimerHeap();
        List<Timer> timers = new ArrayList<>();
        while (timers.size() < 200) {
            timers.add(new Timer(() -> {}));
        }
        Map<Timer, Long> byArrival = new LinkedHashMap<>();
        for (int step = 0; step < 50_000; step++) {
            Timer timer =
                    random.nextInt(4) == 0 && heap.first() != null ? heap.first() : timers.get(random.nextInt(200));
            long time = random.nextInt(3) == 0 ? Clock.NEVER : random.nextInt(50);
            heap.set(timer, time);
            byArrival.remove(timer);
            if (time != Clock.NEVER) {
                byArrival.put(timer, time);
            }
            Timer expected = byArrival.isEmpty()
                    ? null
                    : Collections.min(byArrival.entrySet(), Map.Entry.comparingByValue())
                            .getKey();
            assertThat(heap.first()).as("step %d", step).isSameAs(expected);
        }
    }
}
