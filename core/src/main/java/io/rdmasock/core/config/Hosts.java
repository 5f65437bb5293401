package io.rdmasock.core.config;

import io.rdmasock.core.common.Log;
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

    /** Whether this contains the address, which is given as 4 or 16 bytes. May block to look up a name. */
    boolean contains(byte[] address);

    /** Looks up every host name on the calling thread, so that {@link #contains} never blocks afterwards. */
    void resolveNames();

    /** Parses {@code *}, a name, or an address with or without brackets and a prefix length. */
    static Hosts parse(String word, String location) throws ConfigException {
        if (word.equals("*")) {
            return ALL;
        }
        int slash = word.indexOf('/');
        String host = slash < 0 ? word : word.substring(0, slash);
        byte[] address = IpLiteral.parse(withoutBracketsAndZone(host));
        if (address != null) {
            return Subnet.of(address, slash < 0 ? null : word.substring(slash + 1));
        }
        if (slash >= 0 || !host.matches("[\\w.-]+") || host.matches("[0-9.-]+")) {
            throw new ConfigException(Words.quote(word) + " is not *, a host name, an IP address or ADDRESS/PREFIX");
        }
        return new Named(host, location);
    }

    private static String withoutBracketsAndZone(String host) {
        String inner = host.startsWith("[") && host.endsWith("]") ? host.substring(1, host.length() - 1) : host;
        int zone = inner.indexOf('%');
        return zone > 0 && inner.indexOf(':') >= 0 ? inner.substring(0, zone) : inner;
    }

    /** The wildcard, which contains every address. */
    final class All implements Hosts {
        @Override
        public boolean contains(byte[] address) {
            return true;
        }

        @Override
        public void resolveNames() {}
    }

    /** The union of several addresses, subnets and names. */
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

        @Override
        public void resolveNames() {
            for (Hosts hosts : each) {
                hosts.resolveNames();
            }
        }
    }

    /** The addresses whose first bits equal those of a base address. */
    final class Subnet implements Hosts {
        private static final byte[] MAPPED = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, -1, -1};
        private static final int MAPPED_BITS = MAPPED.length * Byte.SIZE;

        private final byte[] base;
        private final int bits;

        Subnet(byte[] base, int bits) {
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

        boolean isOneAddress() {
            return bits == base.length * Byte.SIZE;
        }

        /** The address in this subnet whose last bits are those of another address, which may be of either family. */
        byte[] withHostPartOf(byte[] other) {
            byte[] address = new byte[base.length];
            for (int i = 0; i < address.length; i++) {
                int hostMask = 0xFF >> Math.max(0, Math.min(Byte.SIZE, bits - i * Byte.SIZE));
                int from = i + other.length - address.length;
                address[i] = (byte) ((base[i] & ~hostMask) | (from < 0 ? 0 : other[from] & hostMask));
            }
            return address;
        }

        @Override
        public boolean contains(byte[] address) {
            int whole = bits / Byte.SIZE;
            int rest = bits % Byte.SIZE;
            return address.length == base.length
                    && Arrays.equals(address, 0, whole, base, 0, whole)
                    && (rest == 0 || ((address[whole] ^ base[whole]) & 0xFF) >> (Byte.SIZE - rest) == 0);
        }

        @Override
        public void resolveNames() {}
    }

    /**
     * The addresses of a host name. The name is looked up once, at first use. {@link IpLiteral} says why not at
     * start-up.
     */
    final class Named implements Hosts {
        private final String name;
        private final String location;

        /** Null until the first look-up ends. Threads that race may each look the name up, which does no harm. */
        private volatile @Nullable List<InetAddress> resolved;

        Named(String name, String location) {
            this.name = name;
            this.location = location;
        }

        @Override
        public boolean contains(byte[] address) {
            for (InetAddress candidate : addresses()) {
                if (Arrays.equals(candidate.getAddress(), address)) {
                    return true;
                }
            }
            return false;
        }

        @Override
        public void resolveNames() {
            addresses();
        }

        private List<InetAddress> addresses() {
            List<InetAddress> addresses = resolved;
            if (addresses == null) {
                addresses = lookUp();
                resolved = addresses;
            }
            return addresses;
        }

        /** Runs privileged, since the application's thread may not be allowed to look this name up. */
        @SuppressWarnings("removal")
        private List<InetAddress> lookUp() {
            try {
                return List.of(AccessController.doPrivileged(
                        (PrivilegedExceptionAction<InetAddress[]>) () -> InetAddress.getAllByName(name)));
            } catch (PrivilegedActionException unknownHost) {
                Log.line(location + ": the name " + Words.quote(name)
                        + " does not resolve, so its rule matches nothing");
                return List.of();
            }
        }
    }
}
