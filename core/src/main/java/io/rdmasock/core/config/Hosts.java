package io.rdmasock.core.config;

import io.rdmasock.core.stats.Log;
import java.net.InetAddress;
import java.security.AccessController;
import java.security.PrivilegedActionException;
import java.security.PrivilegedExceptionAction;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The addresses of a rule. */
public interface Hosts {
    Hosts ALL = new All();
    /** Takes the 4 or 16 bytes of an address. */
    boolean contains(byte[] address);

    /** Takes {@code *}, a name, or an address with or without brackets and a prefix length. */
    static Hosts parse(String word, String place) throws ConfigException {
        if (word.equals("*")) {
            return ALL;
        }
        int slash = word.indexOf('/');
        String host = slash < 0 ? word : word.substring(0, slash);
        byte[] address = IpLiteral.parse(bare(host));
        if (address != null) {
            return Subnet.of(address, slash < 0 ? null : word.substring(slash + 1));
        }
        if (slash >= 0 || !host.matches("[\\w.-]+") || host.matches("[0-9.-]+")) {
            throw new ConfigException(Words.quote(word) + " is not *, a host name, an IP address or ADDRESS/PREFIX");
        }
        return new Named(host, place);
    }

    /** Drops an IPv6 address's brackets and zone. */
    private static String bare(String host) {
        String inner = host.startsWith("[") && host.endsWith("]") ? host.substring(1, host.length() - 1) : host;
        int zone = inner.indexOf('%');
        return zone > 0 && inner.indexOf(':') >= 0 ? inner.substring(0, zone) : inner;
    }

    /** The wildcard. */
    final class All implements Hosts {
        @Override
        public boolean contains(byte[] address) {
            return true;
        }
    }

    /** A list. */
    record Several(List<Hosts> each) implements Hosts {
        @Override
        public boolean contains(byte[] address) {
            for (Hosts hosts : each) {
                if (hosts.contains(address)) {
                    return true;
                }
            }
            return false;
        }
    }

    /** The addresses that share their first bits with one. */
    final class Subnet implements Hosts {
        private static final byte[] MAPPED = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, -1, -1};
        private static final int MAPPED_BITS = MAPPED.length * Byte.SIZE;

        private final byte[] base;
        private final int bits;

        private Subnet(byte[] base, int bits) {
            this.base = base;
            this.bits = bits;
        }

        static Subnet of(byte[] base, @Nullable String prefix) throws ConfigException {
            int allBits = base.length * Byte.SIZE;
            long bits = prefix == null ? allBits : Words.number(prefix);
            if (bits < 0 || bits > allBits) {
                throw new ConfigException(
                        "the prefix length " + Words.quote("" + prefix) + " is not a number from 0 to " + allBits);
            }
            // Java shows an IPv4-mapped address as a plain IPv4 one.
            return bits >= MAPPED_BITS && Arrays.equals(base, 0, MAPPED.length, MAPPED, 0, MAPPED.length)
                    ? new Subnet(Arrays.copyOfRange(base, MAPPED.length, base.length), (int) bits - MAPPED_BITS)
                    : new Subnet(base, (int) bits);
        }

        @Override
        public boolean contains(byte[] address) {
            int whole = bits / Byte.SIZE;
            int rest = bits % Byte.SIZE;
            return address.length == base.length
                    && Arrays.equals(address, 0, whole, base, 0, whole)
                    && (rest == 0 || ((address[whole] ^ base[whole]) & 0xFF) >> (Byte.SIZE - rest) == 0);
        }
    }

    /** A name's addresses, looked up when a connection first reaches its rule; {@link IpLiteral} says why no sooner. */
    final class Named implements Hosts {
        private final String name;
        private final String place;

        /** Threads that race here each look the name up, which does no harm. */
        private volatile @Nullable List<InetAddress> resolved;

        Named(String name, String place) {
            this.name = name;
            this.place = place;
        }

        @Override
        public boolean contains(byte[] address) {
            List<InetAddress> candidates = resolved;
            if (candidates == null) {
                candidates = resolve();
                resolved = candidates;
            }
            for (InetAddress candidate : candidates) {
                if (Arrays.equals(candidate.getAddress(), address)) {
                    return true;
                }
            }
            return false;
        }

        /** Privileged, since the application's thread may not be allowed to look this name up. */
        @SuppressWarnings("removal")
        private List<InetAddress> resolve() {
            try {
                return List.of(AccessController.doPrivileged(
                        (PrivilegedExceptionAction<InetAddress[]>) () -> InetAddress.getAllByName(name)));
            } catch (PrivilegedActionException unknownHost) {
                Log.line(place + ": the name " + Words.quote(name) + " does not resolve, so its rule matches nothing");
                return List.of();
            }
        }
    }
}
