package io.rdmasock.bindings.libc;

import static io.rdmasock.bindings.libc.LibcConstants.PROT_EXEC;
import static io.rdmasock.bindings.libc.LibcConstants.PROT_READ;

import com.kenai.jffi.CallContext;
import com.kenai.jffi.CallingConvention;
import com.kenai.jffi.Invoker;
import com.kenai.jffi.Type;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A copy whose stores go past the caches to memory. Java has no such copy, and libc uses one only for
 * megabytes, so this class holds a dozen x86-64 instructions. Safe for any thread.
 */
public final class NonTemporalCopy {
    /** What the target's address and the length have to be multiples of. */
    public static final int LINE_BYTES = 64;

    /**
     * Each line has an instruction's bytes first. The arguments are target, source and a length above zero. Without the
     * fence, these stores could be overtaken by the one that announces them.
     */
    static final String LISTING = """
            f30f1efa           endbr64
            f30f6f06     line: movdqu xmm0, [rsi]
            f30f6f4e10         movdqu xmm1, [rsi+0x10]
            f30f6f5620         movdqu xmm2, [rsi+0x20]
            f30f6f5e30         movdqu xmm3, [rsi+0x30]
            660fe707           movntdq [rdi], xmm0
            660fe74f10         movntdq [rdi+0x10], xmm1
            660fe75720         movntdq [rdi+0x20], xmm2
            660fe75f30         movntdq [rdi+0x30], xmm3
            4883c640           add rsi, 0x40
            4883c740           add rdi, 0x40
            4883ea40           sub rdx, 0x40
            75cc               jnz line
            0faef8             sfence
            c3                 ret
            """;

    /** The system property that turns this copy off. Names that start with "rdmasock." are kept for settings. */
    private static final String SWITCH = "io.rdmasock.nonTemporalCopy";

    private static final int CODE_BYTES = 4096;

    static {
        JffiLoader.load();
    }

    private static final Invoker INVOKER = Invoker.getInstance();
    private static final CallContext SIGNATURE = CallContext.getCallContext(
            Type.ULONG, new Type[] {Type.ULONG, Type.ULONG, Type.ULONG}, CallingConvention.DEFAULT, false);

    /** Null on other CPUs, where a process may not make memory executable, and if {@link #SWITCH} is "false". */
    public static final @Nullable NonTemporalCopy INSTANCE = create();

    private final long code;

    private NonTemporalCopy(long code) {
        this.code = code;
    }

    static @Nullable NonTemporalCopy create() {
        if (!"amd64".equals(System.getProperty("os.arch")) || "false".equalsIgnoreCase(System.getProperty(SWITCH))) {
            return null;
        }
        try {
            ByteBuffer page = Memory.mapPages(CODE_BYTES);
            long address = Memory.addressOf(page);
            page.put(machineCode());
            Errno.check("mprotect", LibC.C.mprotect(address, CODE_BYTES, PROT_READ | PROT_EXEC));
            return new NonTemporalCopy(address);
        } catch (NativeException forbidden) {
            return null;
        }
    }

    static byte[] machineCode() {
        StringBuilder hex = new StringBuilder();
        for (String line : LISTING.split("\n", 0)) {
            hex.append(line, 0, line.indexOf(' '));
        }
        return HexFormat.of().parseHex(hex);
    }

    /** Both buffers come from {@link Memory}. */
    public void copy(ByteBuffer source, int from, ByteBuffer target, int index, int length) {
        Objects.checkFromIndexSize(from, length, source.capacity());
        long to = Memory.addressOf(target) + Objects.checkFromIndexSize(index, length, target.capacity());
        if (!source.isDirect() || !target.isDirect() || length == 0 || (to | length) % LINE_BYTES != 0) {
            throw new IllegalArgumentException("a non-temporal copy takes whole cache lines of direct buffers");
        }
        INVOKER.invokeN3(SIGNATURE, code, to, Memory.addressOf(source) + from, length);
    }
}
