package io.rdmasock.bindings.libc;

import com.kenai.jffi.CallContext;
import com.kenai.jffi.CallingConvention;
import com.kenai.jffi.Invoker;
import com.kenai.jffi.Library;
import com.kenai.jffi.Type;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The C functions of one shared library. The build's stubs for a jnr-ffi interface extend this class, and jffi makes their
 * calls. Safe for any thread.
 *
 * <p>On 64-bit Linux the first six integer arguments travel in registers, and a function ignores those that it does not
 * take. So one call of six words serves all functions.
 */
public class Functions {
    static {
        JffiLoader.load();
    }

    private static final Invoker INVOKER = Invoker.getInstance();
    private static final Type WORD = Type.SINT64;
    private static final CallContext SIX_WORDS = CallContext.getCallContext(
            WORD, new Type[] {WORD, WORD, WORD, WORD, WORD, WORD}, CallingConvention.DEFAULT, true);

    /** jffi closes a library whose object is collected. */
    private static final Set<Library> OPENED = ConcurrentHashMap.newKeySet();

    private final String soname;
    private final String[] names;

    /** 0 for a function that the library lacks. */
    private final long[] addresses;

    /** @param spacedNames the functions' names, in the order of their indexes */
    protected Functions(String soname, String spacedNames) {
        this.soname = soname;

        Library library = Library.getCachedInstance(soname, Library.LAZY | Library.GLOBAL);
        if (library == null) {
            throw new UnsatisfiedLinkError(Library.getLastError());
        }
        OPENED.add(library);
        names = spacedNames.split(" ", -1);
        addresses = new long[names.length];
        for (int i = 0; i < names.length; i++) {
            addresses[i] = library.getSymbolAddress(names[i]);
        }
    }

    /** Throws {@link UnsatisfiedLinkError} if the library lacks the function. */
    protected final long addressOf(int index) {
        if (addresses[index] == 0) {
            throw new UnsatisfiedLinkError(soname + " has no " + names[index]);
        }
        return addresses[index];
    }

    /** Keeps errno for {@link Errno#last}. */
    public static long call(long function, long a, long b, long c, long d, long e, long f) {
        return INVOKER.invokeN6(SIX_WORDS, function, a, b, c, d, e, f);
    }

    protected static @Nullable String text(long address) {
        return address == 0 ? null : Memory.text(address);
    }
}
