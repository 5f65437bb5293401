package io.rdmasock.bindings.libc;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Marks a class of offsets into a C struct. {@code SIZE} is the struct's size; every other constant is named for a
 * member, with a double underscore for a dot. A test checks them all against the C compiler.
 */
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.TYPE)
public @interface CStruct {
    String value();
}
