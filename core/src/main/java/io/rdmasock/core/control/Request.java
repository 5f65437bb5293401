package io.rdmasock.core.control;

import org.jspecify.annotations.Nullable;

/**
 * What an operator can ask of a running agent. Each is sent as its name, and answered with {@link Rows}. A request whose
 * rows change their meaning gets a new name, so that another release refuses it and does not misread the answer.
 */
public enum Request {
    /** One row of totals. */
    SUMMARY,
    /** The row of totals, and a row for each rail and each connection, with its {@link AgentStatus#LIST}. */
    DETAILS,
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
