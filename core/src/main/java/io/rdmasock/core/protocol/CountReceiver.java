package io.rdmasock.core.protocol;

import io.rdmasock.core.link.LinkStream;
import io.rdmasock.core.link.ProtocolViolation;
import io.rdmasock.core.wire.FrameType;
import java.util.zip.CRC32C;
import java.util.zip.Checksum;

/** The receiving side of a {@link StreamCheck} in one direction. It answers the rounds of a {@link CountSender}. */
final class CountReceiver {
    private enum Step {
        IDLE,
        ASKED,
        ANSWERED
    }

    /** Of the samples that the peer has too. */
    final Checksum digest = new CRC32C();

    private final LinkStream link;
    private final CountingTcp tcp;
    private final Inbound inbound;
    private final Tail latest = new Tail();

    /** The latest bytes at the time of the answer. */
    private final Tail sample = new Tail();

    private Step step = Step.IDLE;
    private long leastCount;
    private int sampleBytes;
    private long answeredCount;

    /** No byte counts for two samples. */
    private long sampledUpTo;

    private long sampledBytes;
    private long peersOdds;

    CountReceiver(LinkStream link, CountingTcp tcp, Inbound inbound) {
        this.link = link;
        this.tcp = tcp;
        this.inbound = inbound;
    }

    void start() {
        inbound.sampleInto(latest);
    }

    /** Whether the peer says that a count has been right. */
    boolean hasMatched() {
        return peersOdds > 0;
    }

    long sampledBytes() {
        return sampledBytes;
    }

    /** What the peer says of its {@link CountSender#odds}. */
    long peersOdds() {
        return peersOdds;
    }

    /** Whether the two ends may yet differ in the samples that their digests have. */
    boolean awaitsComparison() {
        return step == Step.ANSWERED;
    }

    void count(long least) throws ProtocolViolation {
        if (step != Step.IDLE || least < 0 || least > Long.MAX_VALUE - Tail.CAPACITY) {
            throw new ProtocolViolation("it asked for a count out of turn");
        }
        step = Step.ASKED;
        leastCount = least;
        tcp.socket.acknowledgeNow();
        inbound.readAheadTo(least + Tail.CAPACITY);
        inbound.pollTcp();
    }

    void answerIfDue() {
        if (step == Step.ASKED && tcp.bytesRead >= leastCount) {
            long count = tcp.bytesRead + tcp.socket.unreadBytes();
            step = Step.ANSWERED;
            sample.copyFrom(latest);
            answeredCount = count;
            sampleBytes = (int) Math.min(sample.lengthUpTo(count), count - sampledUpTo);
            inbound.readAheadTo(0);
            tcp.socket.acknowledgeNow();
            link.sendControl(FrameType.COUNTED, count, sampleBytes, 0);
        }
    }

    /** @param odds zero for a round that was void */
    void compared(long odds, long commonBytes) throws ProtocolViolation {
        if (step != Step.ANSWERED
                || odds < 0
                || odds > StreamCheck.ENOUGH_ODDS
                || commonBytes < 0
                || commonBytes > sampleBytes) {
            throw new ProtocolViolation("it compared a count that it was not given");
        }
        step = Step.IDLE;
        peersOdds = Math.max(peersOdds, odds);
        sampledBytes += commonBytes;
        sampledUpTo = commonBytes > 0 ? answeredCount : sampledUpTo;
        sample.addLastTo(digest, (int) commonBytes);
    }

    void end() {
        step = Step.IDLE;
        inbound.sampleInto(null);
    }
}
