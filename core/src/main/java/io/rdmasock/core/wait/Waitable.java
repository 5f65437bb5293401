package io.rdmasock.core.wait;

import io.rdmasock.core.common.Step;
import io.rdmasock.core.link.LinkStream;
import org.jspecify.annotations.Nullable;

/** What an {@link Interest} needs of the connection that it waits on. */
public interface Waitable {
    /** The {@link StreamFlags} that the application is to see. Needs no lock. */
    int flags();

    /** Returns which of the poll events hold. If not all do, it looks at the link first. */
    int pollReady(int events);

    /** The connection's end on a link, if it has one. Needs no lock, and may be out of date. */
    @Nullable
    LinkStream link();

    /** Runs the step under the connection's lock. */
    <A> long update(Step<State, A> step, A argument, long number);

    /** What a step may use while it holds the lock. */
    interface State {
        int flags();

        @Nullable
        LinkStream link();

        /** Returns false if the application has closed. */
        boolean add(Interest interest);

        void remove(Interest interest);

        /** Asks the link to wake all who sleep, and handles what came before that. */
        void armLink();
    }
}
