package io.rdmasock.core.metrics;

import java.util.Map;

/** Payload bytes that a link carried. Guarded by whatever guards its holder. */
public final class Traffic {
    public long eagerSent;
    public long eagerReceived;
    public long rendezvousSent;
    public long rendezvousReceived;

    /** The part of {@link #rendezvousSent} that the peer has acknowledged without the sender ever copying it. */
    public long zeroCopySent;

    public long zeroCopyRegistrations;

    public void add(Traffic other) {
        eagerSent += other.eagerSent;
        eagerReceived += other.eagerReceived;
        rendezvousSent += other.rendezvousSent;
        rendezvousReceived += other.rendezvousReceived;
        zeroCopySent += other.zeroCopySent;
        zeroCopyRegistrations += other.zeroCopyRegistrations;
    }

    public void subtract(Traffic other) {
        eagerSent -= other.eagerSent;
        eagerReceived -= other.eagerReceived;
        rendezvousSent -= other.rendezvousSent;
        rendezvousReceived -= other.rendezvousReceived;
        zeroCopySent -= other.zeroCopySent;
        zeroCopyRegistrations -= other.zeroCopyRegistrations;
    }

    public void clear() {
        subtract(this);
    }

    public void set(Traffic other) {
        clear();
        add(other);
    }

    void addFields(Map<String, Object> fields) {
        fields.put("eagerSent", eagerSent);
        fields.put("eagerReceived", eagerReceived);
        fields.put("rendezvousSent", rendezvousSent);
        fields.put("rendezvousReceived", rendezvousReceived);
        fields.put("zeroCopySent", zeroCopySent);
    }

    public long sent() {
        return eagerSent + rendezvousSent;
    }

    public long received() {
        return eagerReceived + rendezvousReceived;
    }

    public long total() {
        return sent() + received();
    }
}
