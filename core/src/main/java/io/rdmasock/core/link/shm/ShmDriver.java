package io.rdmasock.core.link.shm;

import static io.rdmasock.bindings.libc.LibcConstants.POLLIN;

import io.rdmasock.bindings.libc.Futex;
import io.rdmasock.bindings.libc.LibC;
import io.rdmasock.bindings.libc.Memory;
import io.rdmasock.bindings.libc.NativeException;
import io.rdmasock.bindings.libc.NonTemporalCopy;
import io.rdmasock.bindings.libc.SignalReader;
import io.rdmasock.bindings.libc.UnixConnection;
import io.rdmasock.core.common.Clock;
import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.Quota;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.common.UserIds;
import io.rdmasock.core.link.Link;
import io.rdmasock.core.link.LinkStream;
import io.rdmasock.core.link.LinkTerms;
import io.rdmasock.core.link.Sleeper;
import io.rdmasock.core.link.driver.LinkDriver;
import io.rdmasock.core.link.pipe.PipeLayout;
import io.rdmasock.core.link.pipe.PipeLink;
import io.rdmasock.core.link.pipe.ReadyMap;
import io.rdmasock.core.loop.Reactor;
import io.rdmasock.core.loop.Timer;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Makes the system calls of a {@link PipeLink}. The peer's writer wakes a blocked thread by a futex and an epoll set by
 * its bell, so the reactor is not on the way of any payload. It hears of control frames, and of the peer's end.
 */
public final class ShmDriver extends LinkDriver implements PipeLink.Kernel {
    /** For a bell that is rung through the socket. */
    private static final int NO_EVENTFD = -1;

    private static final long DOZE_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

    private final ShmChannel channel;
    private final ByteBuffer memory;
    private final long address;
    private final PipeLink pipes;
    private final PeerBells peerBells;
    private final boolean isSameUser;
    private final Runnable onReadable = this::onReadable;

    // Owned by the reactor.
    private final ReadyMap reactorsMap;
    private final SignalReader signals;
    private final Timer dozeTimer = new Timer(this::endDoze);
    private boolean isDozing;

    // By bell. Changed under the monitor.
    private final @Nullable SetWatch[] sets = new SetWatch[ReadyMap.BELLS];
    private final int[] offers = new int[ReadyMap.BELLS];

    /**
     * @param blocks the bytes of shared memory that this process's pipes may fill
     * @param descriptors see {@link PeerBells}
     */
    public ShmDriver(ShmChannel channel, LinkTerms terms, Reactor reactor, Quota blocks, Quota descriptors)
            throws IOException {
        super(reactor);
        this.channel = channel;
        memory = channel.segment.memory;
        address = Memory.addressOf(memory);
        pipes = new PipeLink(channel, terms, this, PipeLayout.SHM, memory, this, blocks, NonTemporalCopy.INSTANCE);
        peerBells = new PeerBells(channel.socket, descriptors);
        int user = channel.socket.peerUid();
        isSameUser = user == LibC.C.geteuid() && UserIds.ofThisProcess().isOneUser(user);
        reactorsMap = new ReadyMap(pipes, LinkStream.REACTOR);
        reactor.reserve(channel.socket.fd());
        // Made last, because it holds native memory that a later error would leak.
        signals = new SignalReader(channel.socket);
    }

    @Override
    public Link link() {
        return pipes;
    }

    @Override
    protected void startWatching() {
        reactor.watch(channel.socket.fd(), POLLIN, onReadable);
    }

    @Override
    protected void stopWatching() {
        reactor.unwatch(channel.socket.fd());
        reactor.cancel(dozeTimer);
    }

    private void onReadable() {
        int count = signals.receive();
        for (int i = 0; i < count; i++) {
            int signal = signals.signal(i);
            if ((signal & PeerBells.WITH_EVENTFD) != 0) {
                // The kernel ends a read after the byte that has a descriptor.
                int fd = i == count - 1 ? signals.takeFd() : UnixConnection.NO_FD;
                peerBells.offered(signal & ~PeerBells.WITH_EVENTFD, fd, isSameUser);
            } else {
                signalSet(signal);
            }
        }
        signals.dropFd();
        pollReactorsMap();
        if (count == SignalReader.END) {
            pipes.fail(FallbackCause.of(Reason.LINK_FAILED));
        }
        serve();
    }

    /** Control frames come in bursts, and the application's threads take most. So the reactor looks again by itself. */
    private void pollReactorsMap() {
        if (!isDozing && reactorsMap.hasMarks()) {
            reactor.schedule(dozeTimer, Clock.now() + DOZE_NANOS);
            isDozing = true;
        }
        reactorsMap.beginSleep(isDozing ? ReadyMap.DOZING : NO_EVENTFD);
        reactorsMap.poll();
    }

    private void endDoze() {
        isDozing = false;
        pollReactorsMap();
        serve();
    }

    private void signalSet(int bell) {
        SetWatch set = sets[bell];
        if (set != null && set.map.hasMarks()) {
            set.signal();
        }
    }

    @Override
    protected void look() {
        pollReactorsMap();
        for (int bell = 0; bell < sets.length; bell++) {
            signalSet(bell);
        }
    }

    /** The peer holds a descriptor for each set. A set watches the link again when it gets a stream there. */
    @Override
    protected void rest() {
        cancelWatches();
    }

    @Override
    protected boolean closeChannel() {
        pipes.release();
        peerBells.close();
        signals.close();
        channel.close();
        return true;
    }

    @Override
    public void poll() {
        // Each reader looks at its own pipe.
    }

    @Override
    public void sleep(Sleeper sleeper, LinkStream stream, long timeoutMillis) {
        if (PipeLink.maySleep(sleeper)) {
            Futex.await(address + PipeLink.wishIndex(sleeper, stream), sleeper.token, timeoutMillis);
        }
    }

    @Override
    public void wake(Sleeper sleeper, LinkStream stream) {
        pipes.disturb(sleeper, stream);
        wakeSleeper(PipeLink.wishIndex(sleeper, stream));
    }

    @Override
    public void wakeSleeper(int index) {
        Futex.wake(address + index);
    }

    @Override
    public void ring(int bell, int token) {
        peerBells.ring(bell, token);
    }

    @Override
    public void discard(int index, int length) {
        Memory.removeSharedPages(memory, index, length);
    }

    @Override
    protected @Nullable Watching newWatch(Watcher watcher) {
        for (int bell = LinkStream.REACTOR + 1; bell < sets.length; bell++) {
            if (sets[bell] == null) {
                SetWatch watch = new SetWatch(watcher, bell, offerEventfd(bell, watcher.signalFd()));
                sets[bell] = watch;
                // The set's thread may be asleep already.
                watch.askForBell();
                return watch;
            }
        }
        return null;
    }

    /** Returns the set's token for {@link ReadyMap#beginSleep}. */
    private int offerEventfd(int bell, int fd) {
        if (!isSameUser || fd == NO_FD) {
            return NO_EVENTFD;
        }
        try {
            channel.socket.send(new byte[] {(byte) (bell | PeerBells.WITH_EVENTFD)}, fd);
            return ++offers[bell];
        } catch (NativeException fullOrGone) {
            return NO_EVENTFD;
        }
    }

    /** Its monitor keeps the set's thread from writing to the segment once that is closed. */
    private final class SetWatch extends Watching {
        private final int bell;
        private final int token;
        private final ReadyMap map;
        private boolean isReleased;

        SetWatch(Watcher watcher, int bell, int token) {
            super(watcher);
            this.bell = bell;
            this.token = token;
            map = new ReadyMap(pipes, bell);
        }

        void signal() {
            watcher.signal();
        }

        @Override
        protected synchronized void release() {
            isReleased = true;
            sets[bell] = null;
            // An offer without a descriptor has the peer close the earlier one.
            if (token != NO_EVENTFD && channel.socket.signal(bell | PeerBells.WITH_EVENTFD)) {
                offers[bell]++;
            }
        }

        @Override
        public int bell() {
            return bell;
        }

        @Override
        public int fd() {
            return NO_FD;
        }

        @Override
        public void poll() {
            if (map.hasMarks()) {
                takeMarks();
            }
        }

        private synchronized void takeMarks() {
            if (!isReleased) {
                map.poll();
            }
        }

        @Override
        public void beginSleep() {
            askForBell();
            poll();
        }

        private synchronized void askForBell() {
            if (!isReleased) {
                map.beginSleep(token);
            }
        }

        @Override
        public void endSleep() {
            // The wish stands, which costs one needless wake-up at most.
        }

        @Override
        public void onReadable() {
            // There is no descriptor.
        }
    }
}
