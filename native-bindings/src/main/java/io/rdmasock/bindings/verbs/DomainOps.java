package io.rdmasock.bindings.verbs;

import io.rdmasock.bindings.libc.Functions;
import io.rdmasock.bindings.libc.Memory;
import io.rdmasock.bindings.verbs.VerbsStructs.IbvContext;

/**
 * The verbs for thread domains, which have no symbols either. Their pointers lie in the {@code verbs_context} that ends
 * with the device's context. That struct grows at its start, so its fields keep their distances from the context.
 */
public final class DomainOps {
    private static final int SZ_DISTANCE = 8;
    private static final int ALLOC_TD_DISTANCE = 192;
    private static final int DEALLOC_TD_DISTANCE = 200;
    private static final int ALLOC_PARENT_DOMAIN_DISTANCE = 208;
    private static final long ABI_IS_EXTENDED = -1;

    // Each is 0 if the library or the driver lacks it.
    private final long allocTd;
    private final long deallocTd;
    private final long allocParentDomain;

    public DomainOps(long context) {
        allocTd = find(context, ALLOC_TD_DISTANCE);
        deallocTd = find(context, DEALLOC_TD_DISTANCE);
        allocParentDomain = find(context, ALLOC_PARENT_DOMAIN_DISTANCE);
    }

    private static long find(long context, int distance) {
        boolean exists = wordAt(context + IbvContext.ABI_COMPAT) == ABI_IS_EXTENDED
                && wordAt(context - SZ_DISTANCE) >= distance + IbvContext.SIZE;
        return exists ? wordAt(context - distance) : 0;
    }

    private static long wordAt(long address) {
        return Memory.view(address, Long.BYTES).getLong(0);
    }

    /** Returns 0 also if the verbs to use or free the result are missing. */
    public long ibv_alloc_td(long context, long attributes) {
        return allocTd == 0 || deallocTd == 0 || allocParentDomain == 0
                ? 0
                : Functions.call(allocTd, context, attributes, 0, 0, 0, 0);
    }

    public void ibv_dealloc_td(long td) {
        Functions.call(deallocTd, td, 0, 0, 0, 0, 0);
    }

    public long ibv_alloc_parent_domain(long context, long attributes) {
        return Functions.call(allocParentDomain, context, attributes, 0, 0, 0, 0);
    }
}
