package io.rdmasock.agent.epoll;

import io.rdmasock.agent.socket.DivertedSocket;
import io.rdmasock.agent.socket.Status;
import io.rdmasock.bindings.libc.Pause;
import io.rdmasock.core.common.Clock;
import io.rdmasock.core.common.NotInlined;
import io.rdmasock.core.common.StackRoom;
import io.rdmasock.core.wait.AdaptiveSpin;
import io.rdmasock.core.wait.HeldWrites;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import sun.nio.ch.RdmaSockEpoll;
import sun.nio.ch.RdmaSockSocket;

/**
 * A wait on an epoll set: it polls the links that are awake, asks the kernel about the rest, and merges the two into
 * the caller's array. Owned by the one thread at a time that waits on the set.
 */
public final class EpollWait {
    /** After this many waits in a row in which only links had events, the kernel is asked only once in each period. */
    private static final int QUIET_WAITS = 16;

    private static final long KERNEL_PERIOD_NANOS = 100_000;
    private static final long KERNEL_PERIOD_WHILE_SPINNING_NANOS = 10_000;
    /**
     * A link that has not been ready between two reviews is put to sleep, so that idle ones cost a busy set nothing.
     */
    private static final long REVIEW_PERIOD_NANOS = 1_000_000;
    /** What the agent finds on a link can cause events on TCP, which even a wait with no time-out should show. */
    private static final int ROUNDS_WITHOUT_TIMEOUT = 3;

    /**
     * If not all woken links fit the caller's array anyway, a wait takes only this many. Their state is then still in
     * the CPU's cache when the application reads them.
     */
    private static final int CROWDED_BATCH = 128;

    /** With more sockets awake than this, waiting for their links to name them costs less than polling each. */
    private static final int MAX_POLLED = 32;

    private static final int FIRST_CAPACITY = 16;
    private static final int NO_WAKEUP_POLL_MILLIS = 1;

    private static final HeldWrites HELD_WRITES = HeldWrites.OF_PROCESS;

    private final EpollSet set;
    private final AdaptiveSpin spin;
    private final ArrayList<Registration> awake = new ArrayList<>(FIRST_CAPACITY);
    private final ArrayList<Registration> ready = new ArrayList<>(FIRST_CAPACITY);

    /**
     * A woken registration on its way to {@link #awake}. It is a field so that an error on the way does not lose it.
     */
    private @Nullable Registration inTransit;

    private int quietWaits;
    private long kernelAskedAt;
    private long reviewedAt;

    /** Whether that has been so since the last sleep. */
    private boolean wasCrowded;

    // The arguments and results of the wait that is under way.
    private long array;
    private int capacity;
    /** How many entries of the array are the kernel's, about descriptors that are not the agent's. */
    private int foreign;

    private boolean sawOwnEvents;

    EpollWait(EpollSet set, AdaptiveSpin spin) {
        this.set = set;
        this.spin = spin;
    }

    private void begin(long eventArray, int eventCapacity) {
        if (set.isInUse()) {
            StackRoom.require();
        }
        HELD_WRITES.flush();
        array = eventArray;
        capacity = eventCapacity;
        foreign = 0;
        if (set.mayHaveUnhookedWait) {
            set.mayHaveUnhookedWait = false;
        }
        set.applyDeferredChanges();
        // The lists grow when sockets join, so that a wait allocates nothing when they become ready.
        awake.ensureCapacity(set.memberCount());
        ready.ensureCapacity(set.memberCount());
        set.woken.wokeUp();
        set.links.endSleep();
        if (awake.size() > MAX_POLLED) {
            releaseCrowd();
        }
    }

    @NotInlined
    public int await(long eventArray, int eventCapacity, int timeoutMillis) throws IOException {
        begin(eventArray, eventCapacity);
        if (timeoutMillis != 0) {
            return block(timeoutMillis) ? report() : Status.INTERRUPTED;
        }
        pollOnce();
        boolean hadPendingEvents = hasPendingEvents();
        int count = report();
        if (count == 0 && hadPendingEvents && mayPark()) {
            // The events were of a socket that has closed since, and nothing is armed for the sleep that follows.
            set.signal();
        }
        return count;
    }

    /**
     * For a caller that makes the system call itself, and then calls {@link #afterKernelWait}. That call returns as
     * soon as a link is ready.
     */
    public void beforeKernelWait(long eventArray, int eventCapacity) {
        begin(eventArray, eventCapacity);
        // This tries again to open the descriptor.
        set.hasNoWakeupFd();
        if (pollLinks() || !prepareToSleep()) {
            set.signal();
        }
    }

    /** Turns the kernel's entries into the caller's, and returns how many there are then. */
    public int afterKernelWait(long eventArray, int eventCapacity, int count) throws IOException {
        begin(eventArray, eventCapacity);
        dispatchAll(count);
        pollLinks();
        return report();
    }

    /** A virtual thread that finds nothing then sleeps on this set's descriptor, without another call to this class. */
    private static boolean mayPark() {
        return Pause.isOnVirtualThread();
    }

    @NotInlined
    private void pollOnce() throws IOException {

        for (int round = 1; !pollLinks() || !maySkipKernel(); round++) {
            askKernel(0);
            boolean pollsAgain = sawOwnEvents && round < ROUNDS_WITHOUT_TIMEOUT;
            if (hasPendingEvents() || (!pollsAgain && (!mayPark() || prepareToSleep()))) {
                return;
            }
        }
    }

    /** Returns false if a signal interrupted the wait. */
    private boolean block(int timeoutMillis) throws IOException {
        if (set.memberCount() > 0) {
            spin.room.warmUp.beforeWait();
        }
        boolean found = pollLinks();
        boolean spins = !found && isAnyWorthPolling() && spin.begin(timeoutMillis, set.links.roundTripNanos());
        if (found || (spins && spin())) {
            // A spin has asked the kernel in time, and a look at the clock now would delay what it has found.
            if (foreign == 0 && (found ? !maySkipKernel() : set.kernelHasEvents)) {
                askKernel(0);
            }
            return true;
        }
        return sleep(spins ? (int) spin.millisLeftOf(timeoutMillis) : timeoutMillis);
    }

    @NotInlined
    private boolean sleep(int timeoutMillis) throws IOException {
        long deadline = Clock.now() + TimeUnit.MILLISECONDS.toNanos(timeoutMillis);
        for (int left = timeoutMillis; left != 0 && !hasPendingEvents(); ) {
            if (!prepareToSleep()) {
                pollLinks();
                askKernel(0);
            } else if (!askKernel(set.hasNoWakeupFd() ? NO_WAKEUP_POLL_MILLIS : left) && !hasPendingEvents()) {
                return false;
            }
            set.woken.wokeUp();
            left = timeoutMillis < 0 ? -1 : Clock.millisFor(Math.max(0, deadline - Clock.now()));
        }
        return true;
    }

    private boolean spin() throws IOException {
        set.links.beginSpin();

        long askAt = maySkipKernel() ? KERNEL_PERIOD_WHILE_SPINNING_NANOS : 0;
        do {
            if (set.kernelHasEvents || spin.elapsedNanos() >= askAt) {
                askAt = spin.elapsedNanos() + KERNEL_PERIOD_WHILE_SPINNING_NANOS;
                askKernel(0);
            }
            if (hasPendingEvents() || pollLinks()) {
                spin.succeeded();
                return true;
            }
        } while (spin.pause());
        return false;
    }

    private boolean isAnyWorthPolling() {
        if (wasCrowded || !set.woken.isEmpty()) {
            return true;
        }
        for (int i = 0; i < awake.size(); i++) {
            if (awake.get(i).isWorthPolling()) {
                return true;
            }
        }
        return false;
    }

    private boolean hasPendingEvents() {
        return foreign > 0 || !ready.isEmpty();
    }

    private boolean maySkipKernel() {
        return quietWaits >= QUIET_WAITS && !set.kernelHasEvents && Clock.now() - kernelAskedAt < KERNEL_PERIOD_NANOS;
    }

    /** Returns whether any registration is ready. */
    @NotInlined
    private boolean pollLinks() {
        set.links.poll();
        for (int i = 0; i < awake.size(); i++) {
            Registration registration = awake.get(i);
            markReady(registration, registration.poll());
        }
        if (inTransit != null || !set.woken.isEmpty()) {
            pollWoken();
        }
        return !ready.isEmpty();
    }

    @NotInlined
    private void pollWoken() {
        int woken = set.woken.size() + (inTransit == null ? 0 : 1);
        int enough = ready.size() + (woken > capacity ? Math.min(capacity, CROWDED_BATCH) : capacity);
        for (int i = 0; i < woken && ready.size() < enough; i++) {
            Registration registration = inTransit == null ? set.woken.take() : inTransit;
            inTransit = registration;
            int events = registration.poll();
            registration.readySinceReview = true;
            awake.add(registration);
            inTransit = null;
            markReady(registration, events);
        }
    }

    /** One that is still ready waits for its turn again. */
    @NotInlined
    private void releaseCrowd() {
        wasCrowded = true;
        for (int i = 0; i < awake.size(); i++) {
            set.woken.sleepOrQueue(awake.get(i));
        }
        awake.clear();
    }

    /** Swaps, so that an error half-way through a pass loses no entry of the list, and repeats none. */
    private void keepAwake(int to, int from) {
        if (to != from) {
            awake.set(from, awake.set(to, awake.get(from)));
        }
    }

    private void keepFirstAwake(int count) {
        while (awake.size() > count) {
            awake.remove(awake.size() - 1);
        }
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

    /** Returns false if a signal interrupted the call. Not for a wait that has foreign entries already. */
    @NotInlined
    private boolean askKernel(int timeoutMillis) throws IOException {
        if (set.kernelHasEvents) {
            set.kernelHasEvents = false;
            quietWaits = 0;
        }
        // Links that are ready must not be kept out of the array for ever.
        int room = Math.max(1, capacity - Math.min(ready.size(), capacity / 2));
        int count = RdmaSockEpoll.await(set.epfd, array, room, timeoutMillis);
        set.woken.wokeUp();
        set.links.endSleep();
        quietWaits = count == 0 ? Math.min(quietWaits + 1, QUIET_WAITS) : 0;
        sawOwnEvents = false;
        if (set.memberCount() == 0 && awake.isEmpty() && !set.hasSignal()) {
            foreign = Math.max(count, 0);
            return count >= 0;
        }
        dispatchAll(count);
        if (sawOwnEvents || timeoutMillis != 0) {
            pollLinks();
        }
        kernelAskedAt = Clock.now();
        if (kernelAskedAt - reviewedAt >= REVIEW_PERIOD_NANOS) {
            reviewedAt = kernelAskedAt;
            putToSleep(false);
        }
        return count >= 0;
    }

    private void dispatchAll(int count) {
        for (int i = 0; i < count; i++) {
            dispatch(RdmaSockEpoll.descriptorAt(array, i), RdmaSockEpoll.eventsAt(array, i));
        }
    }

    private void dispatch(int fd, int events) {
        DivertedSocket socket = (DivertedSocket) RdmaSockSocket.withNumber(fd);
        Registration registration = socket == null ? null : set.registrationOf(socket);
        if (registration != null) {
            registration.kernelReported();
            int confirmed = registration.applicationEvents(events);
            markReady(registration, confirmed);
            if (confirmed == 0 && registration.oneShot) {
                registration.dropReported(0);
            }
        } else if (fd == set.signalFd() || set.links.takeWakeUp(fd)) {
            sawOwnEvents = true;
        } else {
            RdmaSockEpoll.put(array, capacity, foreign++, fd, events);
        }
    }

    /** Returns whether the thread may sleep in the kernel. */
    @NotInlined
    private boolean prepareToSleep() {
        putToSleep(true);
        wasCrowded = false;
        if (awake.isEmpty()) {
            set.links.beginSleep();
        }
        return awake.isEmpty() && inTransit == null && set.woken.prepareToSleep();
    }

    @NotInlined
    private void putToSleep(boolean all) {
        int kept = 0;
        for (int i = 0; i < awake.size(); i++) {
            Registration registration = awake.get(i);
            boolean stays = !all && registration.readySinceReview;
            registration.readySinceReview = false;
            if (stays || !set.woken.putToSleep(registration)) {
                keepAwake(kept++, i);
            }
        }
        keepFirstAwake(kept);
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
            registration.afterReport(fits ? events : 0);
        }
        if (foreign + ready.size() > capacity) {
            // Those that were left out come first next time.
            Collections.rotate(awake, foreign - capacity);
        }
        ready.clear();
        return count;
    }
}
