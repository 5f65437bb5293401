package io.rdmasock.core.stress;

import io.rdmasock.core.link.Link;
import io.rdmasock.core.link.pipe.FakeLink;
import io.rdmasock.core.wait.Interest;
import io.rdmasock.core.wait.Waitable;
import io.rdmasock.core.wait.WakeQueue;
import org.jspecify.annotations.Nullable;

/** An interest that records its wake-ups, and passes them to a queue if it has one. */
public final class StressInterest extends Interest {
    private final @Nullable WakeQueue<StressInterest> queue;

    public volatile boolean wasWoken;

    public StressInterest(Waitable connection, @Nullable WakeQueue<StressInterest> queue) {
        super(connection);
        this.queue = queue;
    }

    @Override
    protected void watchTcp(int pollEvents) {}

    @Override
    protected int prepareForLink(Link link) {
        return FakeLink.SETS_BELL;
    }

    @Override
    protected void wake() {
        wasWoken = true;
        if (queue != null) {
            queue.add(this);
        }
    }

    @Override
    protected void closed() {}
}
