package io.rdmasock.agent.boot;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.module.Configuration;
import java.lang.module.ModuleDescriptor;
import java.lang.module.ModuleFinder;
import java.lang.module.ModuleReader;
import java.lang.module.ModuleReference;
import java.net.MalformedURLException;
import java.net.URI;
import java.net.URL;
import java.security.AllPermission;
import java.security.Permissions;
import java.security.ProtectionDomain;
import java.util.Enumeration;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.jar.Attributes;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import org.jspecify.annotations.Nullable;

/** Loads the agent and its libraries from the jar's {@code impl} folder, as a module that the application can't see. */
final class IsolatedLoader extends ClassLoader {
    private static final String FOLDER = "impl/";
    private static final String MODULE = "io.rdmasock";
    /** JDKs from this one on warn of native code, unless its module is let off; that takes a named module. */
    private static final int FIRST_JDK_THAT_WARNS = 24;

    // Of one length, so that one can replace the other in a class file.
    private static final String LOGGING = "java/util/logging/";
    private static final String NO_LOGGING = "io/rdmasock/quiet/";

    static {
        registerAsParallelCapable();
    }

    /** Kept, since asking for it on an application's thread takes a permission under a security manager. */
    private final ClassLoader platform = getParent();

    private final File file;
    private final JarFile jar;
    private final ProtectionDomain domain;

    IsolatedLoader(File file) throws IOException {
        super("rdma-sock", getPlatformClassLoader());
        this.file = file;
        jar = new JarFile(file, false);
        Permissions all = new Permissions();
        all.add(new AllPermission());
        domain = new ProtectionDomain(null, all);
        if (Runtime.version().feature() >= FIRST_JDK_THAT_WARNS) {
            defineModule();
        }
    }

    String version() throws IOException {
        return jar.getManifest().getMainAttributes().getValue(Attributes.Name.IMPLEMENTATION_VERSION);
    }

    private void defineModule() {
        Set<String> packages = new HashSet<>();
        for (Enumeration<JarEntry> entries = jar.entries(); entries.hasMoreElements(); ) {
            String name = entries.nextElement().getName();
            if (name.startsWith(FOLDER) && name.endsWith(".class")) {
                packages.add(
                        name.substring(FOLDER.length(), name.lastIndexOf('/')).replace('/', '.'));
            }
        }
        OneModule module = new OneModule(
                ModuleDescriptor.newAutomaticModule(MODULE).packages(packages).build(), this);
        ModuleLayer boot = ModuleLayer.boot();
        Configuration resolved = boot.configuration().resolve(module, ModuleFinder.of(), Set.of(MODULE));
        boot.defineModules(resolved, module);
    }

    /** The agent's packages are looked for here alone: an application may have put its own ASM on the boot path. */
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
        try (InputStream in = getResourceAsStream(name.replace('.', '/').concat(".class"))) {
            if (in == null) {
                return null;
            }
            byte[] bytes = in.readAllBytes();
            if (name.startsWith("jnr.") || name.startsWith("com.kenai.")) {
                // Their logging would start java.util.logging before the application has chosen its manager.
                bytes = new String(bytes, ISO_8859_1)
                        .replace(LOGGING, NO_LOGGING)
                        .getBytes(ISO_8859_1);
            }
            return defineClass(name, bytes, 0, bytes.length, domain);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public @Nullable InputStream getResourceAsStream(String name) {
        try {
            JarEntry entry = jar.getJarEntry(FOLDER.concat(name));
            return entry == null ? null : jar.getInputStream(entry);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    protected @Nullable URL findResource(String name) {
        try {
            return jar.getEntry(FOLDER + name) == null
                    ? null
                    : URI.create("jar:" + file.toURI() + "!/" + FOLDER + name).toURL();
        } catch (MalformedURLException e) {
            throw new IllegalStateException(e);
        }
    }

    @Override
    protected @Nullable URL findResource(@Nullable String module, String name) {
        return findResource(name);
    }

    /** The module, and what finds it and its loader. Not lambdas, which take long to link this early. */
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
