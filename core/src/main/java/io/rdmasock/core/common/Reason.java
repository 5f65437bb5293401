package io.rdmasock.core.common;

import java.util.Locale;

/** Why a connection is on TCP. Reports carry the {@link #code}, and the wire carries the {@link #number}. */
public enum Reason {
    NOT_BUSY(1, Scope.CONNECTION, "the connection was too short or too quiet to be worth a link"),
    NO_OFFER(
            2, Scope.CONNECTION, "the peer made no offer: it has no agent or no rule, or the connection was too short"),
    NO_AGENT(3, Scope.ROUTE, "no agent takes offers at the peer's address and port"),
    NO_ANSWER(4, Scope.ROUTE, "the offer went unanswered"),
    NO_NATIVE_CODE(5, Scope.CONNECTION, "the agent's native code could not be loaded"),
    NO_RDMA(6, Scope.ROUTE, "this host has no RDMA device or library to use"),
    NO_ROUTE(7, Scope.ROUTE, "no RDMA route leads to the peer"),
    WRONG_DEVICE(8, Scope.ROUTE, "the connection's address belongs to another device than the rule names"),
    REFUSED_BY_RULE(9, Scope.ROUTE, "the rules at one end do not allow this kind of link"),
    OTHER_VERSION(10, Scope.ROUTE, "the peer's agent speaks another version of the protocol"),
    UNKNOWN_CONNECTION(
            11, Scope.CONNECTION, "the listener does not know the connection: NAT, a proxy, or it was never accepted"),
    WRONG_OWNER(12, Scope.ROUTE, "the offer's other party is not the other end of the connection"),
    ALREADY_LINKED(13, Scope.CONNECTION, "the listener still holds an earlier link for the connection"),
    MAX_LINKS(14, Scope.ROUTE, "max-links is reached"),
    MAX_PINNED(15, Scope.ROUTE, "max-pinned or the locked-memory limit is reached"),
    SETUP_FAILED(16, Scope.ROUTE, "setting up the link failed"),
    LINK_FAILED(17, Scope.CONNECTION, "the link failed, or the peer's process ended"),
    STALLED(18, Scope.CONNECTION, "the peer did not answer on the link within stall-timeout"),
    PROTOCOL_ERROR(19, Scope.CONNECTION, "the peer broke the protocol"),
    UNPROVEN(
            20,
            Scope.CONNECTION,
            "the peer did not prove in time that it holds the connection, or too few bytes flowed to tell"),
    IDLE(21, Scope.CONNECTION, "the connection was idle"),
    URGENT_DATA(22, Scope.APPLICATION, "the application sent urgent data"),
    CLOSED(23, Scope.APPLICATION, "the connection was shut down or closed"),
    EXITED(24, Scope.APPLICATION, "a JVM exited"),
    SWITCHED_OFF(25, Scope.ROUTE, "an operator switched the agent off"),
    INTERNAL_ERROR(26, Scope.CONNECTION, "the agent met an unexpected error, such as a full heap"),
    HOOKS_BYPASSED(27, Scope.CONNECTION, "the self-test found a socket call that bypasses the agent's hooks"),
    SLOW_READER(28, Scope.CONNECTION, "the reader had stopped, so TCP's own buffers took over"),
    MAX_QUEUED(29, Scope.CONNECTION, "max-queued is reached"),
    STARTING(30, Scope.CONNECTION, "the connection is busy, and the agents are still setting its link up"),
    SPLICE(31, Scope.APPLICATION, "the application spliced bytes to or from the socket"),
    FAST_OPEN(32, Scope.APPLICATION, "the application sent data with TCP Fast Open"),
    DESCRIPTOR_PASSED(33, Scope.APPLICATION, "the application passed the socket's descriptor on"),
    PATH_MTU(
            34,
            Scope.ROUTE,
            "the server's RDMA port has a smaller MTU than the client's; give both interfaces the same MTU"),
    IWARP(35, Scope.ROUTE, "the device uses iWARP, so the rules need an iwarp-port that is not the server's own port"),
    REBALANCED(36, Scope.CONNECTION, "the stream is moving to a rail that works again"),
    TO_OWN_LINK(
            37, Scope.CONNECTION, "the connection has grown hot, and is moving from a shared link to one of its own"),
    TO_SHARED_LINK(38, Scope.CONNECTION, "the connection has cooled, and is moving from its own link to a shared one"),
    NOT_IN_SHM_DIR(
            39,
            Scope.ROUTE,
            "shm-dir has no socket of the server: it is on another host, behind NAT, or has no agent with that folder"),
    ATTACHED_LATE(
            40,
            Scope.APPLICATION,
            "the thread that serves the connection has been waiting since before the agent was attached"),
    BLOCKING_READER(
            41,
            Scope.CONNECTION,
            "the connection's thread sleeps between its reads, and a shared link wakes it later than TCP does"),
    OTHER_STREAM(42, Scope.CONNECTION, "the link's other end does not hold this stream: NAT or a proxy is in between"),
    UNMAPPED_OWNER(43, Scope.ROUTE, "a user namespace hides which user holds the other end of the connection"),
    TCP_MD5SIG(44, Scope.APPLICATION, "the application set TCP_MD5SIG, whose signatures a link would bypass"),
    DENIED(46, Scope.CONNECTION, "the JVM's security policy or its limit on threads denies the agent what it needs"),
    NO_DISCOVERY(47, Scope.ROUTE, "the server did not name its RDMA addresses");

    /** Whom a refusal concerns. */
    public enum Scope {
        /** This connection, for now. */
        CONNECTION,
        /** This connection for good: its application, or the state of that, has ruled a link out. */
        APPLICATION,
        /** Every connection to the server, for now. */
        ROUTE
    }

    private static final Reason[] ALL = values();

    private final int number;
    private final Scope scope;
    private final String text;

    Reason(int number, Scope scope, String text) {
        this.scope = scope;
        this.number = number;
        this.text = text;
    }

    /** A later release may send a number that this one does not know. */
    public static Reason ofNumber(long number, Reason otherwise) {
        for (Reason reason : ALL) {
            if (reason.number == number) {
                return reason;
            }
        }
        return otherwise;
    }

    public int number() {
        return number;
    }

    public Scope scope() {
        return scope;
    }

    /** Whether a server that is still starting, or has yet to accept, may give it. */
    public boolean mayBeStartup() {
        return this == NO_AGENT
                || this == NOT_IN_SHM_DIR
                || this == UNKNOWN_CONNECTION
                || this == ALREADY_LINKED
                || this == INTERNAL_ERROR;
    }

    public String code() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    public String text() {
        return text;
    }
}
