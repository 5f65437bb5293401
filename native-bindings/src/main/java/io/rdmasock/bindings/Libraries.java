package io.rdmasock.bindings;

import jnr.ffi.LibraryLoader;

/** Loads a shared library by its run-time name. */
final class Libraries {
    private Libraries() {}

    static <T> T load(Class<T> functions, String soname) {
        return LibraryLoader.create(functions).failImmediately().load(soname);
    }
}
