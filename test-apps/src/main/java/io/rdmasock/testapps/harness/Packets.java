package io.rdmasock.testapps.harness;

/** The packets that were sent. Unlike counting bytes on a {@link Wire}, counting these does not slow a guest down. */
public record Packets(long roce, long tcp) {
    public Packets since(Packets before) {
        return new Packets(roce - before.roce, tcp - before.tcp);
    }
}
