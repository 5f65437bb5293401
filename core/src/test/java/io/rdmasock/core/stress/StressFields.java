package io.rdmasock.core.stress;

import java.lang.reflect.Field;

/** Reaches private fields, where a test has to replace a part that the product gives no way to replace. */
public final class StressFields {
    private StressFields() {}

    public static Field of(Class<?> owner, String name) {
        try {
            Field field = owner.getDeclaredField(name);
            field.setAccessible(true);
            return field;
        } catch (NoSuchFieldException e) {
            throw new LinkageError(owner.getName() + " has no field " + name, e);
        }
    }

    public static Object get(Field field, Object owner) {
        try {
            return field.get(owner);
        } catch (IllegalAccessException e) {
            throw new LinkageError("can't read " + field, e);
        }
    }

    public static void set(Field field, Object owner, Object value) {
        try {
            field.set(owner, value);
        } catch (IllegalAccessException e) {
            throw new LinkageError("can't write " + field, e);
        }
    }
}
