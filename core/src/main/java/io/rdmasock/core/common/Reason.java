package io.rdmasock.core.common;

import java.util.Locale;

/** Why a connection is on TCP. Reports carry the {@link #code}, and the wire carries the {@link #number}. */
public enum Reason {
    NOT_BUSY(1, "the connection was too short or too quiet to be worth a link"),
    NO_OFFER(2, "the peer made no offer: it has no agent or no rule, or the connection was too short"),
    NO_AGENT(3, "no agent takes offers at the peer's address and port"),
    NO_ANSWER(4, "the offer went unanswered"),
    NO_NATIVE_CODE(5, "the agent's native code could not be loaded"),
    NO_RDMA(6, "this host has no RDMA device or library to use"),
    NO_ROUTE(7, "no RDMA route leads to the peer"),
    WRONG_DEVICE(8, "the connection's address belongs to another device than the rule names"),
    REFUSED_BY_RULE(9, "the rules at one end do not allow this kind of link"),
    OTHER_VERSION(10, "the peer's agent speaks another version of the protocol"),
    UNKNOWN_CONNECTION(11, "the listener does not know the connection: NAT, a proxy, or it was never accepted"),
    WRONG_OWNER(12, "the offer's other party is not the other end of the connection"),
    ALREADY_LINKED(13, "the listener still holds an earlier link for the connection"),
    MAX_LINKS(14, "max-links is reached"),
    MAX_PINNED(15, "max-pinned or the locked-memory limit is reached"),
    SETUP_FAILED(16, "setting up the link failed"),
    LINK_FAILED(17, "the link failed, or the peer's process ended"),
    STALLED(18, "the peer did not answer on the link within stall-timeout"),
    PROTOCOL_ERROR(19, "the peer broke the protocol"),
    UNPROVEN(20, "the peer did not prove in time that it holds the connection, or too few bytes flowed to tell"),
    IDLE(21, "the connection was idle"),
    URGENT_DATA(22, "the application sent urgent data"),
    CLOSED(23, "the connection was shut down or closed"),
    EXITED(24, "a JVM exited"),
    SWITCHED_OFF(25, "an operator switched the agent off"),
    INTERNAL_ERROR(26, "the agent met an unexpected error, such as a full heap"),
    HOOKS_BYPASSED(27, "the self-test found a socket call that bypasses the agent's hooks"),
    SLOW_READER(28, "the reader had stopped, so TCP's own buffers took over"),
    MAX_QUEUED(29, "max-queued is reached"),
    STARTING(30, "the connection is busy, and the agents are still setting its link up"),
    SPLICE(31, "the application spliced bytes to or from the socket"),
    FAST_OPEN(32, "the application sent data with TCP Fast Open"),
    DESCRIPTOR_PASSED(33, "the application passed the socket's descriptor on"),
    PATH_MTU(34, "the server's RDMA port has a smaller MTU than the client's; give both interfaces the same MTU"),
    IWARP(35, "the device uses iWARP, so the rules need an iwarp-port that is not the server's own port"),
    REBALANCED(36, "the stream is moving to a rail that works again"),
    TO_OWN_LINK(37, "the connection has grown hot, and is moving from a shared link to one of its own"),
    TO_SHARED_LINK(38, "the connection has cooled, and is moving from its own link to a shared one"),
    NOT_IN_SHM_DIR(
            39,
            "shm-dir has no socket of the server: it is on another host, behind NAT, or has no agent with that folder"),
    ATTACHED_LATE(40, "the thread that serves the connection has been waiting since before the agent was attached"),
    BLOCKING_READER(
            41, "the connection's thread sleeps between its reads, and a shared link wakes it later than TCP does"),
    OTHER_STREAM(42, "the link's other end does not hold this stream: NAT or a proxy is in between"),
    UNMAPPED_OWNER(43, "a user namespace hides which user holds the other end of the connection"),
    TCP_MD5SIG(44, "the application set TCP_MD5SIG, whose signatures a link would bypass"),
    DENIED(46, "the JVM's security policy or its limit on threads denies the agent what it needs");

    private static final Reason[] ALL = values();

    private final int number;
    private final String text;

    Reason(int number, String text) {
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

    public String code() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    public String text() {
        return text;
    }
}
