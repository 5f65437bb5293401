package io.rdmasock.bindings.libc;

import jnr.ffi.LibraryLoader;

/** Loads a shared library by its run-time name. In the agent's jar, stubs from the build take the place of this call. */
public final class Libraries {
    private Libraries() {}

    public static <T> T load(Class<T> functions, String soname) {
        JffiLoader.load();
        return LibraryLoader.create(functions).failImmediately().load(soname);
    }
}
