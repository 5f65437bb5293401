package io.rdmasock.core.config;

/** The ports of a rule: a comma list of {@code *}, {@code N} and ranges, whose open ends are empty or {@code *}. */
public final class Ports {
    private static final int MAX_PORT = 65535;

    /** Pairs of a first and a last port. */
    private final int[] bounds;

    private Ports(int[] bounds) {
        this.bounds = bounds;
    }

    static Ports parse(String word) throws ConfigException {
        String[] ranges = word.split(",", -1);
        int[] bounds = new int[2 * ranges.length];
        for (int i = 0; i < ranges.length; i++) {
            String range = ranges[i];
            if (range.isEmpty() || range.equals("-")) {
                throw new ConfigException("a port is missing in " + Words.quote(word) + "; a list takes no spaces");
            }
            int dash = range.indexOf('-');
            int first = port(dash < 0 ? range : range.substring(0, dash), 0);
            int last = port(range.substring(dash + 1), MAX_PORT);
            if (first > last) {
                throw new ConfigException("the port range " + range + " runs backwards");
            }
            bounds[2 * i] = first;
            bounds[2 * i + 1] = last;
        }
        return new Ports(bounds);
    }

    private static int port(String word, int ifOpenEnded) throws ConfigException {
        long port = word.isEmpty() || word.equals("*") ? ifOpenEnded : Words.number(word);
        if (port < 0 || port > MAX_PORT) {
            throw new ConfigException(Words.quote(word) + " is not a port; ports run from 0 to " + MAX_PORT);
        }
        return (int) port;
    }

    boolean containsAll() {
        for (int i = 0; i < bounds.length; i += 2) {
            // No connection has port 0.
            if (bounds[i] <= 1 && bounds[i + 1] == MAX_PORT) {
                return true;
            }
        }
        return false;
    }

    public boolean contains(int port) {
        for (int i = 0; i < bounds.length; i += 2) {
            if (bounds[i] <= port && port <= bounds[i + 1]) {
                return true;
            }
        }
        return false;
    }
}
