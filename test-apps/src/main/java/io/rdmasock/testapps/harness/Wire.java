package io.rdmasock.testapps.harness;

/** The bytes that were sent into a cable: by SEND, by RDMA_WRITE, and in all, which includes TCP. */
public record Wire(long sends, long writes, long all) {
    public Wire since(Wire before) {
        return new Wire(sends - before.sends, writes - before.writes, all - before.all);
    }
}
