package io.rdmasock.core.link.verbs;

import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A map from C pointers to objects. Only {@link #put} allocates. For one thread. */
final class PointerMap<V> {
    private final Map<Key, V> entries = new HashMap<>();

    /** Takes the place of a boxed Long in look-ups. It is never stored in the map. */
    private final Key probe = new Key(0);

    void put(long pointer, V value) {
        entries.put(new Key(pointer), value);
    }

    @Nullable
    V get(long pointer) {
        probe.pointer = pointer;
        return entries.get(probe);
    }

    void remove(long pointer) {
        probe.pointer = pointer;
        entries.remove(probe);
    }

    private static final class Key {
        long pointer;

        Key(long pointer) {
            this.pointer = pointer;
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Key key && key.pointer == pointer;
        }

        @Override
        public int hashCode() {
            return Long.hashCode(pointer);
        }
    }
}
