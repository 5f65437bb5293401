package io.rdmasock.core.wait;

import io.rdmasock.core.common.Step;
import io.rdmasock.core.link.SharedNotifier;
import io.rdmasock.core.protocol.StreamFlags;
import org.jspecify.annotations.Nullable;

/** What an {@link Interest} needs of the connection that it waits on. */
public interface Waitable {
    /** The {@link StreamFlags} that the application is to see. Needs no lock. */
    int flags();

    /** Returns which of the poll events hold. If not all do, it polls the link first. */
    int pollReady(int events);

    /** Null unless the connection is on a sublink. Needs no lock, and may be out of date. */
    default @Nullable SharedNotifier sharedLink() {
        return null;
    }

    /** See {@link io.rdmasock.core.link.Notifier#armUnlessFramesWait}. */
    default boolean armSublink() {
        return false;
    }

    /** Runs the step under the connection's lock. */
    <A> long update(Step<State, A> step, A argument, long number);

    /** What a step may use while it holds the lock. */
    interface State {
        int flags();

        /** The descriptor that signals the link's frames, or {@link Interest#NO_FD}. */
        int linkFd();

        /** Returns false if the application has closed. */
        boolean add(Interest interest);

        void remove(Interest interest);

        /** Asks the link for a wake-up, and handles the frames that came before that. */
        void armLink();

        /** Takes the link's wake-up, and asks for the next one if anybody still sleeps. */
        void onLinkWake();
    }
}
