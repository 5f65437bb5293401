package io.rdmasock.core.config;

import io.rdmasock.core.common.NetdevAddress;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An RDMA network that a link may take in place of its TCP connection's: a subnet, or one address. */
public final class Rail {
    private final String text;
    private final Hosts.Subnet subnet;

    private Rail(String text, Hosts.Subnet subnet) {
        this.text = text;
        this.subnet = subnet;
    }

    /** Parses the value of a {@code rail} option. */
    static List<Rail> parseAll(String words) throws ConfigException {
        List<Rail> rails = new ArrayList<>();
        for (String word : words.split(",", -1)) {
            Hosts hosts = word.isEmpty() ? Hosts.ALL : Hosts.parse(word, "");
            if (!(hosts instanceof Hosts.Subnet subnet)) {
                throw new ConfigException(Words.quote(word)
                        + " is not a rail; write ADDRESS/PREFIX or an IP address, with commas and no spaces between");
            }
            Rail rail = new Rail(word, subnet);
            if (rails.contains(rail)) {
                throw new ConfigException("the rail " + word + " is given twice");
            }
            rails.add(rail);
        }
        return List.copyOf(rails);
    }

    /** The subnet of an interface. */
    public static Rail of(NetdevAddress netdev) {
        return new Rail(netdev.subnet(), new Hosts.Subnet(netdev.address().getAddress(), netdev.prefixBits()));
    }

    public boolean contains(InetAddress address) {
        return subnet.contains(address.getAddress());
    }

    public boolean isOneAddress() {
        return subnet.isOneAddress();
    }

    /** The address on this rail that has the same host part. */
    public InetAddress addressOf(InetAddress host) {
        try {
            return InetAddress.getByAddress(subnet.withHostPartOf(host.getAddress()));
        } catch (UnknownHostException e) {
            throw new AssertionError("a subnet has four or sixteen bytes", e);
        }
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Rail rail && rail.text.equals(text);
    }

    @Override
    public int hashCode() {
        return text.hashCode();
    }

    /** As it is written in the rule. */
    @Override
    public String toString() {
        return text;
    }
}
