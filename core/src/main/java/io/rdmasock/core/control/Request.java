package io.rdmasock.core.control;

import org.jspecify.annotations.Nullable;

/** What an operator can ask of a running agent. Each is sent as its name, and answered with {@link Rows}. */
public enum Request {
    /** One row of totals. */
    SUMMARY,
    /** The row of totals, and a row for each connection. */
    STAT,
    OFF,
    ON,
    /** A row for each of Prometheus's samples. */
    METRICS,
    RELOAD;

    /** Agents of every release listen under this prefix. A process id would not be unique among containers. */
    static final String SOCKET_PREFIX = "rdma-sock/control/";

    static @Nullable Request named(String word) {
        for (Request request : values()) {
            if (request.name().equals(word)) {
                return request;
            }
        }
        return null;
    }
}
