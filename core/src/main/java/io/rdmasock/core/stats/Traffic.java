package io.rdmasock.core.stats;

import java.util.Map;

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

    public Traffic since(Traffic before) {
        Traffic news = new Traffic();
        news.eagerSent = eagerSent - before.eagerSent;
        news.eagerReceived = eagerReceived - before.eagerReceived;
        news.rendezvousSent = rendezvousSent - before.rendezvousSent;
        news.rendezvousReceived = rendezvousReceived - before.rendezvousReceived;
        return news;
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
