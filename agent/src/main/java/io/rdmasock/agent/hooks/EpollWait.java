package io.rdmasock.agent.hooks;

import io.rdmasock.core.connection.Spinner;
import io.rdmasock.core.link.Reactor;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import sun.nio.ch.RdmaSockEpoll;
import sun.nio.ch.RdmaSockSocket;

/**
 * A wait on an epoll set: it polls the links that are awake, asks the kernel about the rest, and merges the two into
 * the JDK's array. Owned by the one thread at a time that waits on the set.
 */
final class EpollWait {
    /** After this many waits in a row in which only links had news, the kernel is asked by the clock. */
    private static final int QUIET_WAITS = 16;

    private static final long KERNEL_PERIOD_NANOS = 100_000;
    private static final long KERNEL_PERIOD_WHILE_SPINNING_NANOS = 10_000;
    /** A link that has not been ready between two reviews is put to sleep, so that idle ones cost a busy set nothing. */
    private static final long REVIEW_PERIOD_NANOS = 1_000_000;
    /** What the agent finds on a link can make news on TCP, which even a wait with no time-out should show. */
    private static final int ROUNDS_WITHOUT_TIMEOUT = 3;

    private static final int DEAF_MILLIS = 1;
    private static final @Nullable Class<?> VIRTUAL_THREAD = virtualThreadClass();

    private final EpollSet set;
    private final Spinner spinner;
    private final List<Registration> awake = new ArrayList<>();
    private final List<Registration> ready = new ArrayList<>();
    private int quietWaits;
    private long kernelAskedAt;
    private long reviewedAt;

    // Of the wait under way.
    private long array;
    private int capacity;
    /** How many entries of the array are the kernel's, about descriptors that are not the agent's. */
    private int foreign;

    private boolean sawOwnEvents;

    EpollWait(EpollSet set, Spinner spinner) {
        this.set = set;
        this.spinner = spinner;
    }

    private static @Nullable Class<?> virtualThreadClass() {
        try {
            return Class.forName("java.lang.BaseVirtualThread");
        } catch (ClassNotFoundException beforeJdk21) {
            return null;
        }
    }

    int await(long eventArray, int eventCapacity, int timeoutMillis) throws IOException {
        array = eventArray;
        capacity = eventCapacity;
        foreign = 0;
        set.wakeUp();
        if (timeoutMillis != 0) {
            return block(timeoutMillis) ? report() : Status.INTERRUPTED;
        }
        look();
        boolean hadNews = hasNews();
        int count = report();
        if (count == 0 && hadNews && mayPark()) {
            // The news was of a socket that has closed since, and nothing is armed for the sleep that follows.
            set.callBack();
        }
        return count;
    }

    /** A virtual thread that finds nothing goes on to sleep on this set's descriptor, unseen from here. */
    private static boolean mayPark() {
        return VIRTUAL_THREAD != null && VIRTUAL_THREAD.isInstance(Thread.currentThread());
    }

    private void look() throws IOException {

        for (int round = 1; !pollLinks() || !maySkipKernel(); round++) {
            askKernel(0);
            boolean looksAgain = sawOwnEvents && round < ROUNDS_WITHOUT_TIMEOUT;
            if (hasNews() || (!looksAgain && (!mayPark() || fallAsleep()))) {
                return;
            }
        }
    }

    /** Returns false if a signal cut the wait short. */
    private boolean block(int timeoutMillis) throws IOException {
        boolean found = pollLinks();
        boolean spins = !found && isAnyWorthPolling() && spinner.begin();
        if (found || (spins && spin())) {
            if (foreign == 0 && !maySkipKernel()) {
                askKernel(0);
            }
            return true;
        }
        return sleep(spins ? (int) spinner.millisLeftOf(timeoutMillis) : timeoutMillis);
    }

    private boolean sleep(int timeoutMillis) throws IOException {
        long deadline = Reactor.now() + TimeUnit.MILLISECONDS.toNanos(timeoutMillis);
        for (int left = timeoutMillis; left != 0 && !hasNews(); ) {
            if (!fallAsleep()) {
                pollLinks();
                askKernel(0);
            } else if (!askKernel(set.isDeaf() ? DEAF_MILLIS : left) && !hasNews()) {
                return false;
            }
            set.wakeUp();
            left = timeoutMillis < 0 ? -1 : Reactor.millisFor(Math.max(0, deadline - Reactor.now()));
        }
        return true;
    }

    private boolean spin() throws IOException {

        long askAt = quietWaits < QUIET_WAITS ? 0 : KERNEL_PERIOD_WHILE_SPINNING_NANOS;
        do {
            if (set.kernelHasNews || spinner.elapsedNanos() >= askAt) {
                askAt = spinner.elapsedNanos() + KERNEL_PERIOD_WHILE_SPINNING_NANOS;
                askKernel(0);
            }
            if (hasNews() || pollLinks()) {
                spinner.succeeded();
                return true;
            }
        } while (spinner.pause());
        return false;
    }

    private boolean isAnyWorthPolling() {
        for (int i = 0; i < awake.size(); i++) {
            if (awake.get(i).isWorthPolling()) {
                return true;
            }
        }
        return false;
    }

    private boolean hasNews() {
        return foreign > 0 || !ready.isEmpty();
    }

    private boolean maySkipKernel() {
        return quietWaits >= QUIET_WAITS && !set.kernelHasNews && Reactor.now() - kernelAskedAt < KERNEL_PERIOD_NANOS;
    }

    /** Returns whether any registration is ready. */
    private boolean pollLinks() {
        for (Registration woken = set.takeWoken(), next; woken != null; woken = next) {
            next = woken.nextWoken;
            woken.nextWoken = null;
            woken.readySinceReview = true;
            awake.add(woken);
        }
        for (int i = 0; i < awake.size(); i++) {
            Registration registration = awake.get(i);
            markReady(registration, registration.poll());
        }
        return !ready.isEmpty();
    }

    private void markReady(Registration registration, int events) {
        if (events != 0) {
            if (registration.readyEvents == 0) {
                ready.add(registration);
            }
            registration.readyEvents |= events;
            registration.readySinceReview = true;
        }
    }

    /** Returns false if a signal cut the call short. Not for a wait that has foreign entries already. */
    private boolean askKernel(int timeoutMillis) throws IOException {
        if (set.kernelHasNews) {
            set.kernelHasNews = false;
            quietWaits = 0;
        }
        // Links that are ready must not be crowded out of the array for ever.
        int room = Math.max(1, capacity - Math.min(ready.size(), capacity / 2));
        int count = RdmaSockEpoll.await(set.epfd, array, room, timeoutMillis);
        quietWaits = count == 0 ? Math.min(quietWaits + 1, QUIET_WAITS) : 0;
        sawOwnEvents = false;
        if (set.members.isEmpty() && awake.isEmpty() && !set.hasSignal()) {
            foreign = Math.max(count, 0);
            return count >= 0;
        }
        for (int i = 0; i < count; i++) {
            sort(RdmaSockEpoll.descriptorAt(array, i), RdmaSockEpoll.eventsAt(array, i));
        }
        if (sawOwnEvents || timeoutMillis != 0) {
            pollLinks();
        }
        kernelAskedAt = Reactor.now();
        if (kernelAskedAt - reviewedAt >= REVIEW_PERIOD_NANOS) {
            reviewedAt = kernelAskedAt;
            putToSleep(false);
        }
        return count >= 0;
    }

    private void sort(int fd, int events) throws IOException {
        DivertedSocket socket = (DivertedSocket) RdmaSockSocket.withNumber(fd);
        Registration registration = socket == null ? null : socket.registrations.in(set);
        if (registration != null) {
            registration.kernelReported();
            int confirmed = registration.confirm(events);
            markReady(registration, confirmed);
            if (confirmed == 0 && registration.oneShot) {
                registration.spend(0);
            }
        } else if (set.takeSignal(fd) || takeLinkWake(fd)) {
            sawOwnEvents = true;
        } else {
            RdmaSockEpoll.put(array, capacity, foreign++, fd, events);
        }
    }

    private boolean takeLinkWake(int fd) {
        Registration registration = set.byLinkFd.isEmpty() ? null : set.byLinkFd.get(fd);
        if (registration != null) {
            registration.linkWoke();
        }
        return registration != null;
    }

    /** Returns whether the thread may sleep in the kernel. */
    private boolean fallAsleep() {
        putToSleep(true);
        return awake.isEmpty() && set.fallAsleep();
    }

    private void putToSleep(boolean all) {
        int kept = 0;
        for (int i = 0; i < awake.size(); i++) {
            Registration registration = awake.get(i);
            boolean stays = !all && registration.readySinceReview;
            registration.readySinceReview = false;
            if (!stays) {
                // Given up first: once it sleeps, another thread may list it again at any moment.
                registration.listed.set(false);
                stays = !registration.sleep() && registration.listed.compareAndSet(false, true);
            }
            if (stays) {
                awake.set(kept++, registration);
            }
        }
        while (awake.size() > kept) {
            awake.remove(awake.size() - 1);
        }
    }

    private int report() {
        int count = foreign;
        for (int i = 0; i < ready.size(); i++) {
            Registration registration = ready.get(i);
            int events = registration.readyEvents;
            registration.readyEvents = 0;
            boolean fits = count < capacity;
            // A socket that was closed meanwhile may have passed its number on.
            if (fits && registration.socket.equals(RdmaSockSocket.withNumber(registration.socket.fd()))) {
                RdmaSockEpoll.put(array, capacity, count++, registration.socket.fd(), events);
            }
            if (registration.oneShot) {
                registration.spend(fits ? events : 0);
            }
        }
        if (foreign + ready.size() > capacity) {
            // Those that were left out come first next time.
            Collections.rotate(awake, foreign - capacity);
        }
        ready.clear();
        return count;
    }
}
