package io.rdmasock.core.link.verbs;

import static io.rdmasock.bindings.libc.LibcConstants.EADDRINUSE;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.core.engine.Await;
import io.rdmasock.core.link.QueuePair;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The libraries' calls that can wait for a daemon, a peer, a lock of the host's or a card's firmware. */
class BlockedCallsTest extends WithTransport {
    private static final String IWARP = "iwarp-port=7471";

    @ParameterizedTest
    @ValueSource(
            strings = {"rdma_resolve_route", "ibv_query_port", "ibv_reg_mr_iova2", "rdma_create_qp", "rdma_connect"})
    void oneAtTheClientHoldsUpNoOtherOffer(String function) throws Exception {
        useIwarp();
        assertOtherOffersGoOn(spy, function, 8);
    }

    @ParameterizedTest
    @ValueSource(strings = {"ibv_query_port", "ibv_reg_mr_iova2", "rdma_create_qp", "rdma_accept"})
    void norDoesOneAtTheServer(String function) throws Exception {
        assertOtherOffersGoOn(serversSpy, function, 1);
    }

    private void assertOtherOffersGoOn(LibrarySpy end, String function, int blocked) throws Exception {
        CountDownLatch slow = new CountDownLatch(1);
        AtomicInteger entered = new AtomicInteger();
        end.intercept(function, (arguments, real) -> {
            if (entered.incrementAndGet() <= blocked) {
                slow.await();
            }
            return real.call();
        });
        List<CompletableFuture<QueuePair>> held = new ArrayList<>();
        while (held.size() < blocked) {
            held.add(startDial(IWARP));
        }
        Await.until("the calls are made", () -> entered.get() == blocked);

        assertThat(dial(IWARP)).isNotNull();

        assertThat(held).noneMatch(CompletableFuture::isDone);
        slow.countDown();
        for (CompletableFuture<QueuePair> offer : held) {
            assertThat(offer.get(1, MINUTES)).isNotNull();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"rdma_disconnect", "ibv_dereg_mr"})
    void endingALinkLeavesTheReactorFree(String function) throws Exception {
        List<String> threads =
                spy.watch(function, arguments -> Thread.currentThread().getName());

        dial("").close();

        Await.until("the memory is free", () -> pinned.used() == 0);
        assertThat(threads).containsOnly("rdma-sock-setup");
    }

    @Test
    void soDoesListeningOnIwarpAndAFailureIsTriedAgain() throws Exception {
        useIwarp();
        List<String> threads = new CopyOnWriteArrayList<>();
        spy.intercept("rdma_listen", (arguments, real) -> {
            threads.add(Thread.currentThread().getName());
            return threads.size() == 1 ? LibrarySpy.fail(EADDRINUSE) : real.call();
        });

        listen(ON_SOFT1, 9092, IWARP);

        Await.until("it listens", () -> listeners().contains(ON_SOFT1 + ":7471"));
        assertThat(threads).hasSize(2).containsOnly("rdma-sock-setup");
    }

    /** The first rail's offer has five seconds, and the second rail takes over after them. */
    @Test
    void anOfferThatTimesOutInItsConnectFreesItsMemoryAndKeepsItsIdUntilTheCallReturns() throws Exception {
        List<Object> ids = spy.watch("rdma_create_qp", arguments -> arguments[0]);
        List<Object> destroyed = spy.watch("rdma_destroy_id", arguments -> arguments[0]);
        CountDownLatch slow = spy.hold("rdma_connect");
        CompletableFuture<QueuePair> offer = startDial("rail=198.18.0.0/24,198.18.1.0/24");
        Await.until("the call is made", () -> pinned.used() > 0 && spy.count("rdma_connect") == 1);
        spy.release("rdma_connect");

        QueuePair link = offer.get(1, MINUTES);

        assertThat(link.rail()).isEqualTo("198.18.1.0/24");
        Await.until(
                "only that link has memory", () -> pinned.used() == link.info().pinnedBytes());
        assertThat(destroyed).doesNotContain(ids.get(0));
        slow.countDown();
        Await.until("the id is destroyed", () -> destroyed.contains(ids.get(0)));
    }

    @Test
    void aWaitForIbacmDoesNotCountAgainstARail() throws Exception {
        spy.intercept("rdma_resolve_route", (arguments, real) -> {
            Thread.sleep(5500);
            return real.call();
        });

        assertThat(dial("rail=198.18.0.0/24,198.18.1.0/24").rail()).isEqualTo("198.18.0.0/24");
    }
}
