package io.rdmasock.core.stats;

/** Payload bytes that a link carried. Guarded by whatever guards its holder. */
public final class Traffic {
    public long eagerSent;
    public long eagerReceived;
    public long rendezvousSent;
    public long rendezvousReceived;

    public void add(Traffic other) {
        eagerSent += other.eagerSent;
        eagerReceived += other.eagerReceived;
        rendezvousSent += other.rendezvousSent;
        rendezvousReceived += other.rendezvousReceived;
    }

    public long total() {
        return eagerSent + eagerReceived + rendezvousSent + rendezvousReceived;
    }
}
