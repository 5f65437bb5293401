package io.rdmasock.core.config;

import java.net.InetAddress;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The options of a rule that only RDMA links have.
 *
 * @param rails empty if the link goes where TCP goes, or with a discovery port to any of the server's RDMA addresses
 */
public record RdmaOptions(@Nullable Device device, int tos, List<Rail> rails, int iwarpPort, int discoveryPort) {
    public static final int NO_TOS = -1;
    public static final int NO_PORT = 0;
    public static final RdmaOptions NONE = new RdmaOptions(null, NO_TOS, List.of(), NO_PORT, NO_PORT);

    /** Takes the options' values as written, or null for those that are not given. */
    static RdmaOptions parse(
            @Nullable String device,
            @Nullable String tos,
            @Nullable String rails,
            @Nullable String iwarpPort,
            @Nullable String discoveryPort)
            throws ConfigException {
        return new RdmaOptions(
                device == null ? null : Device.parse(device),
                tos == null ? NO_TOS : number("tos", tos, 0, 255),
                rails == null ? List.of() : Rail.parseAll(rails),
                iwarpPort == null ? NO_PORT : number("iwarp-port", iwarpPort, 1, 65535),
                discoveryPort == null ? NO_PORT : number("discovery-port", discoveryPort, 1, 65535));
    }

    private static int number(String option, String word, int least, int most) throws ConfigException {
        long value = word.matches("0[xX]\\p{XDigit}{1,8}") ? Long.parseLong(word.substring(2), 16) : Words.number(word);
        if (value < least || value > most) {
            throw new ConfigException(
                    option + " takes a number from " + least + " to " + most + ", not " + Words.quote(word));
        }
        return (int) value;
    }

    /** For a listener: the rail on which a link between these addresses runs, if any. */
    public @Nullable Rail railBetween(InetAddress local, InetAddress peer) {
        for (Rail rail : rails) {
            // One address can't be that of both ends.
            if (rail.contains(local) && (rail.isOneAddress() || rail.contains(peer))) {
                return rail;
            }
        }
        for (Rail rail : rails) {
            // Rails can be routed, with a subnet for each switch.
            if (rail.contains(peer) && isOnRail(local)) {
                return rail;
            }
        }
        return null;
    }

    public boolean discovers() {
        return discoveryPort != NO_PORT;
    }

    /** Whether a link may have other addresses than its TCP connection. */
    public boolean leavesTcpNetwork() {
        return discovers() || !rails.isEmpty();
    }

    /** Whether a link may have any addresses. */
    public boolean allowsAnyNetwork() {
        return discovers() && rails.isEmpty();
    }

    /** For a listener: whether it takes offers at this address of its host, besides the TCP connection's. */
    public boolean takesOffersAt(InetAddress local) {
        return allowsAnyNetwork() || isOnRail(local);
    }

    public boolean isOnRail(InetAddress address) {
        for (Rail rail : rails) {
            if (rail.contains(address)) {
                return true;
            }
        }
        return false;
    }
}
