package io.rdmasock.bindings.libc;

/** The numbers of the system calls that some C libraries have no function for. */
final class SystemCalls {
    /** AArch64 has the kernel's generic table. */
    private static final boolean IS_X86 = "amd64".equals(System.getProperty("os.arch"));

    static final long FUTEX = IS_X86 ? 202 : 98;
    static final long SCHED_SETATTR = IS_X86 ? 314 : 274;
    static final long SCHED_GETATTR = IS_X86 ? 315 : 275;
    static final long GETRANDOM = IS_X86 ? 318 : 278;
    static final long MEMFD_CREATE = IS_X86 ? 319 : 279;

    private SystemCalls() {}
}
