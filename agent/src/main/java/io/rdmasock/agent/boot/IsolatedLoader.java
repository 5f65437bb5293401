package io.rdmasock.agent.boot;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.instrument.Instrumentation;
import java.lang.module.Configuration;
import java.lang.module.ModuleDescriptor;
import java.lang.module.ModuleFinder;
import java.lang.module.ModuleReader;
import java.lang.module.ModuleReference;
import java.net.URL;
import java.nio.ByteBuffer;
import java.security.AllPermission;
import java.security.Permissions;
import java.security.ProtectionDomain;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.jar.Attributes;
import java.util.jar.JarFile;
import org.jspecify.annotations.Nullable;

/**
 * Loads the agent and its libraries from the jar's {@code impl} folder, as a module that the application can't see.
 * Safe for any thread.
 *
 * <p>The JVM loads this package from the file itself, so none of its classes may be first loaded after start-up.
 */
final class IsolatedLoader extends ClassLoader {
    private static final String FOLDER = "impl/";
    private static final String COMMANDS = FOLDER + "commands.jar";
    private static final String MODULE = "io.rdmasock";
    private static final String JAR_MEMORY = "io.rdmasock.agent.startup.JarMemory";
    /**
     * From this JDK on, native code causes a warning unless its module has native access, which takes a named module.
     */
    private static final int FIRST_JDK_THAT_WARNS = 24;

    static {
        registerAsParallelCapable();
    }

    /** Kept in a field, since under a security manager an application's thread may not call getParent. */
    private final ClassLoader platform = getParent();

    private final ProtectionDomain domain;
    private final String version;

    /** Null during the constructor, where another agent's instrumentation can make the first class ask for others. */
    private final @Nullable JarCopy jar;

    /** Null in an application's JVM. */
    private final @Nullable JarCopy commands;

    /** The file is not read again after this. */
    IsolatedLoader(File file, Instrumentation instrumentation, boolean withCommands)
            throws IOException, ReflectiveOperationException {
        super("rdma-sock", getPlatformClassLoader());
        Permissions all = new Permissions();
        all.add(new AllPermission());
        domain = new ProtectionDomain(null, all);
        Class<?> allocator;
        try (JarFile original = new JarFile(file, false)) {
            version = original.getManifest().getMainAttributes().getValue(Attributes.Name.IMPLEMENTATION_VERSION);
            if (Runtime.version().feature() >= FIRST_JDK_THAT_WARNS) {
                defineModule(original);
            }
            try (InputStream in = original.getInputStream(original.getEntry(FOLDER.concat(fileOf(JAR_MEMORY))))) {
                byte[] bytes = in.readAllBytes();
                allocator = defineClass(JAR_MEMORY, bytes, 0, bytes.length, domain);
            }
        }
        ByteBuffer memory = (ByteBuffer) allocator
                .getMethod("allocate", Instrumentation.class, int.class)
                .invoke(null, instrumentation, Math.toIntExact(file.length()));
        jar = new JarCopy(file, memory, withCommands ? null : COMMANDS);
        commands = withCommands ? jar.nested(COMMANDS) : null;
    }

    String version() {
        return version;
    }

    private void defineModule(JarFile original) throws IOException {
        Set<String> packages;
        try (InputStream in = original.getInputStream(original.getEntry(FOLDER.concat("packages")))) {
            packages = Set.of(new String(in.readAllBytes(), UTF_8).split("\n", -1));
        }
        OneModule module = new OneModule(
                ModuleDescriptor.newAutomaticModule(MODULE).packages(packages).build(), this);
        ModuleLayer boot = ModuleLayer.boot();
        Configuration resolved = boot.configuration().resolve(module, ModuleFinder.of(), Set.of(MODULE));
        boot.defineModules(resolved, module);
    }

    /**
     * Looks in the agent's jar before it asks the parent, since an application may have put its own ASM on the boot
     * path.
     */
    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        synchronized (getClassLoadingLock(name)) {
            Class<?> found = findLoadedClass(name);
            if (found == null && !name.startsWith("java.")) {
                found = findClass(null, name);
            }
            return found != null ? found : platform.loadClass(name);
        }
    }

    @Override
    protected @Nullable Class<?> findClass(@Nullable String module, String name) {
        ByteBuffer content = read(fileOf(name));
        return content == null ? null : defineClass(name, content, domain);
    }

    /**
     * Resources have no URLs, since a URL would lead back to the file. jnr asks for one to load its finalizer with a
     * separate loader, and uses this loader when it gets none. Asking the parent would start the JDK's file systems.
     */
    @Override
    public @Nullable URL getResource(String name) {
        return null;
    }

    @Override
    public @Nullable InputStream getResourceAsStream(String name) {
        ByteBuffer content = read(name);
        if (content == null) {
            return null;
        }
        byte[] bytes = new byte[content.remaining()];
        content.get(bytes);
        return new ByteArrayInputStream(bytes);
    }

    private @Nullable ByteBuffer read(String name) {
        try {
            String entry = FOLDER.concat(name);
            ByteBuffer content = jar == null ? null : jar.read(entry);
            return content == null && commands != null ? commands.read(entry) : content;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static String fileOf(String className) {
        return className.replace('.', '/').concat(".class");
    }

    /** The agent's module, its finder and its loader function. Lambdas would be slow to link during start-up. */
    private static final class OneModule extends ModuleReference
            implements ModuleFinder, Function<String, ClassLoader> {
        private final ClassLoader loader;

        OneModule(ModuleDescriptor descriptor, ClassLoader loader) {
            super(descriptor, null);
            this.loader = loader;
        }

        @Override
        public ModuleReader open() throws IOException {
            throw new IOException("the module is read through its class loader");
        }

        @Override
        public Optional<ModuleReference> find(String name) {
            return name.equals(MODULE) ? Optional.of(this) : Optional.empty();
        }

        @Override
        public Set<ModuleReference> findAll() {
            return Set.of(this);
        }

        @Override
        public ClassLoader apply(String module) {
            return loader;
        }
    }
}
