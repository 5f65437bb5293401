package io.rdmasock.agent.startup;

import io.rdmasock.agent.rewrite.JdkRewriter;
import io.rdmasock.agent.rewrite.UnknownJdk;
import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.InternalErrors;
import io.rdmasock.core.common.Log;
import io.rdmasock.core.common.Reason;
import java.io.IOException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What the reactor does before the first link: it tests the hooks, and preloads the classes of the data paths. The hooks
 * of channels and selectors are tested only once the program has channels. Owned by the reactor.
 *
 * <p>An error such as a full heap is passed on. The link at hand then fails, and the next link repeats the check.
 */
final class FirstLinkCheck implements Supplier<@Nullable FallbackCause> {
    private final Hooks hooks;
    private final JdkRewriter rewriter;
    /** Kept for the strings that it holds. */
    private @Nullable Preloader preloader;

    private boolean hasPassedWithNetty;

    private boolean hasPassed;
    private boolean hasPassedWithChannels;

    FirstLinkCheck(Hooks hooks, JdkRewriter rewriter) {
        this.rewriter = rewriter;
        this.hooks = hooks;
    }

    /** To be called before each link. Returns why no link may be made from now on, or null. */
    @Override
    public @Nullable FallbackCause get() {
        boolean withChannels = rewriter.hasChannels();
        boolean withNetty = hooks.servesNetty;
        boolean needsTest = !hasPassed || (withChannels && !hasPassedWithChannels);
        FallbackCause cause = needsTest ? testHooks(withChannels) : null;
        if (cause == null) {
            cause = preload(withNetty);
        }
        if (cause == null && !hasPassed) {
            hooks.engine.totals().observer = new MoveReporter(hooks.engine.reactor());
        }
        hasPassed = cause == null;
        hasPassedWithChannels = hasPassed && withChannels;
        hasPassedWithNetty = hasPassed && withNetty;
        if (cause != null) {
            Log.line("all connections stay on TCP: " + cause.describe());
        }
        return cause;
    }

    private @Nullable FallbackCause testHooks(boolean withChannels) {
        try {
            if (withChannels) {
                rewriter.rewriteAll();
            }
            String fault = HookSelfTest.run(hooks, withChannels);
            return fault == null ? null : new FallbackCause(Reason.HOOKS_BYPASSED, fault);
        } catch (UnknownJdk e) {
            return FallbackCause.of(Reason.HOOKS_BYPASSED, e);
        } catch (IOException e) {
            // A host without loopback, or a process without descriptors, says nothing against the hooks.
            Log.once("self-test", "links are made without the self-test of the hooks, which could not run: " + e);
            return null;
        }
    }

    private @Nullable FallbackCause preload(boolean withNetty) {
        try {
            if (preloader == null || !hasPassed) {
                preloader = new Preloader();
                preloader.run();
            }
            if (withNetty && !hasPassedWithNetty) {
                preloader.runForNetty();
            }
            return null;
        } catch (IOException | ClassNotFoundException | LinkageError e) {
            // The class stays unusable, and a data path would fail on it.
            InternalErrors.record(e);
            return FallbackCause.of(Reason.INTERNAL_ERROR, e);
        }
    }
}
