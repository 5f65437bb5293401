package io.rdmasock.agent.hooks;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The epoll sets that one socket is in. Changed under its own lock, and read without it. */
final class Registrations {
    private static final Registration[] NONE = new Registration[0];

    private volatile Registration[] all = NONE;

    @Nullable
    @SuppressWarnings("ReferenceEquality")
    Registration in(EpollSet set) {
        for (Registration registration : all) {
            if (registration.set == set) {
                return registration;
            }
        }
        return null;
    }

    synchronized Registration join(EpollSet set, DivertedSocket socket, boolean oneShot) {
        Registration registration = in(set);
        if (registration == null) {
            registration = new Registration(set, socket, oneShot);
            Registration[] more = Arrays.copyOf(all, all.length + 1);
            more[all.length] = registration;
            all = more;
            set.members.add(registration);
        }
        return registration;
    }

    synchronized void remove(Registration registration) {
        List<Registration> rest = new ArrayList<>(Arrays.asList(all));
        rest.remove(registration);
        all = rest.toArray(NONE);
    }
}
