package io.rdmasock.core.metrics;

import java.util.Map;

/** Payload bytes that a link carried. Guarded by whatever guards its holder. */
public final class Traffic {
    public long eagerSent;
    public long eagerReceived;
    public long rendezvousSent;
    public long rendezvousReceived;

    /** The reads and writes that moved payload. Kept for one link only, and not added up. */
    public long calls;

    public void add(Traffic other) {
        eagerSent += other.eagerSent;
        eagerReceived += other.eagerReceived;
        rendezvousSent += other.rendezvousSent;
        rendezvousReceived += other.rendezvousReceived;
    }

    public void subtract(Traffic other) {
        eagerSent -= other.eagerSent;
        eagerReceived -= other.eagerReceived;
        rendezvousSent -= other.rendezvousSent;
        rendezvousReceived -= other.rendezvousReceived;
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
