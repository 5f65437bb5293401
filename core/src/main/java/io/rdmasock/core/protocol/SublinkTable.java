package io.rdmasock.core.protocol;

import static io.rdmasock.core.wire.RecordLayout.MAX_SUBLINKS;
import static io.rdmasock.core.wire.RecordLayout.MAX_UNANSWERED_JOINS;

import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/**
 * The numbers of a shared link's sublinks. A number is taken from its JOIN until the refusal, or until each end has sent
 * CLOSE. So no record of one connection can reach the next. Guarded by the {@link Multiplexer}.
 */
final class SublinkTable {
    private final @Nullable Sublink[] byNumber = new Sublink[MAX_SUBLINKS];
    private final BitSet taken = new BitSet(MAX_SUBLINKS);
    private final BitSet awaitingAnswer = new BitSet(MAX_SUBLINKS);
    private int size;

    /** The joins whose answer the listener has not sent, or the connector has not acted on. */
    private int unanswered;

    int size() {
        return size;
    }

    boolean mayJoin() {
        return size < MAX_SUBLINKS && unanswered < MAX_UNANSWERED_JOINS;
    }

    int freeNumber() {
        return taken.nextClearBit(0);
    }

    boolean isFree(int number) {
        return number < MAX_SUBLINKS && !taken.get(number);
    }

    void joined(int number) {
        taken.set(number);
        awaitingAnswer.set(number);
        size++;
        unanswered++;
    }

    /** Returns false unless the number's JOIN was waiting for an answer. */
    boolean answered(int number) {
        boolean wasAwaited = awaitingAnswer.get(number);
        awaitingAnswer.clear(number);
        return wasAwaited;
    }

    void handshakeEnded() {
        unanswered--;
    }

    @Nullable
    Sublink get(int number) {
        return number < MAX_SUBLINKS ? byNumber[number] : null;
    }

    void put(Sublink sublink) {
        byNumber[sublink.number] = sublink;
    }

    void free(int number) {
        byNumber[number] = null;
        taken.clear(number);
        size--;
    }
}
