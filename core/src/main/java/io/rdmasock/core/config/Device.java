package io.rdmasock.core.config;

/** An RDMA device and one of its ports, or {@link #ANY_PORT}. */
public record Device(String name, int port) {
    public static final int ANY_PORT = 0;

    public static Device parse(String word) throws ConfigException {
        int colon = word.indexOf(':');
        String name = colon < 0 ? word : word.substring(0, colon);
        long port = colon < 0 ? ANY_PORT : Words.number(word.substring(colon + 1));
        if (!name.matches("[\\w.-]+") || (colon >= 0 && (port < 1 || port > 255))) {
            throw new ConfigException(Words.quote(word) + " is not a device; write NAME or NAME:PORT, as in mlx5_0:1");
        }
        return new Device(name, (int) port);
    }

    public boolean covers(Device actual) {
        return name.equals(actual.name) && (port == ANY_PORT || port == actual.port);
    }

    @Override
    public String toString() {
        return port == ANY_PORT ? name : name + ":" + port;
    }
}
