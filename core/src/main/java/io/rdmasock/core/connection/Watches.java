package io.rdmasock.core.connection;

import io.rdmasock.core.link.Link;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The parties that wait on one connection. Guarded by the connection's lock. */
final class Watches {
    private final List<Watch> all = new ArrayList<>(0);

    void add(Watch watch) {
        all.add(watch);
    }

    void remove(Watch watch) {
        all.remove(watch);
    }

    void follow(int signals, @Nullable Link link) {
        for (int i = 0; i < all.size(); i++) {
            all.get(i).follow(signals, link);
        }
    }

    void wakeThoseReady(int signals) {
        for (int i = 0; i < all.size(); i++) {
            all.get(i).wakeIfReady(signals);
        }
    }

    boolean anySleepsOnLink(int signals) {
        for (int i = 0; i < all.size(); i++) {
            if (all.get(i).sleepsOnLink(signals)) {
                return true;
            }
        }
        return false;
    }

    void close() {
        for (int i = 0; i < all.size(); i++) {
            all.get(i).end();
            all.get(i).closed();
        }
        all.clear();
    }
}
