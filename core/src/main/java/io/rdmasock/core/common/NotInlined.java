package io.rdmasock.core.common;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Has the JIT compiler compile a method once, and not again inside each of its callers. That saves a new JVM much CPU
 * time. The fast path has it only at its entries, since a call at each step would make a round trip a tenth slower.
 * The build carries it out (see {@code InliningBarriers}).
 */
@Retention(RetentionPolicy.CLASS)
@Target(ElementType.METHOD)
public @interface NotInlined {}
