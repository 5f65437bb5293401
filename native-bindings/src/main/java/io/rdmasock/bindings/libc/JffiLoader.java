package io.rdmasock.bindings.libc;

import com.kenai.jffi.Version;
import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.reflect.Field;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * Loads jffi's native library from the jar. jffi's own loader never runs. It uses File.createTempFile, SecureRandom and
 * a FileChannel, which would fix the temporary folder, the security providers and the IP stack before the application
 * has chosen them.
 */
public final class JffiLoader {
    public static final String REMEDY = "name a writable folder that is not mounted noexec with -Djffi.extract.dir=";

    private static final String PLATFORM = System.getProperty("os.arch").replace("amd64", "x86_64") + "-Linux";
    private static final String LIBRARY = "libjffi-" + Version.MAJOR + "." + Version.MINOR + ".so";

    /** Guarded by the class. */
    private static @Nullable File loadedFrom;

    private JffiLoader() {}

    /**
     * Loads the library unless that has been done, and returns the folder that it came from.
     *
     * @throws UnsatisfiedLinkError with the cause in one short line
     */
    public static synchronized File load() {
        if (loadedFrom == null) {
            File folder = loadFromFirstUsableFolder();
            try {
                Field isLoaded = Class.forName("com.kenai.jffi.Init").getDeclaredField("loaded");
                isLoaded.setAccessible(true);
                isLoaded.setBoolean(null, true);
            } catch (ReflectiveOperationException e) {
                throw new LinkageError("this version of jffi is unknown", e);
            }
            loadedFrom = folder;
        }
        return loadedFrom;
    }

    private static File loadFromFirstUsableFolder() {
        String named = System.getProperty("jffi.extract.dir");
        List<String> folders = named != null
                ? List.of(named)
                : List.of(System.getProperty("java.io.tmpdir", "/tmp"), System.getProperty("user.dir", "."));
        StringJoiner faults = new StringJoiner(", and ");
        for (String name : new LinkedHashSet<>(folders)) {
            File folder = new File(name).getAbsoluteFile();
            try {
                extractAndLoad(folder);
                return folder;
            } catch (IOException e) {
                faults.add(folder + " can't be used: " + e.getMessage());
            }
        }
        // Last, since only one class loader can load a file, and this one may be meant for the application's own jffi.
        File installed = installedLibrary();
        if (installed == null) {
            throw new UnsatisfiedLinkError(faults + "; " + REMEDY);
        }
        System.load(installed.getPath());
        return new File(installed.getParent());
    }

    /** Throws IOException if the folder is at fault. */
    private static void extractAndLoad(File folder) throws IOException {
        try (InputStream in =
                JffiLoader.class.getClassLoader().getResourceAsStream("jni/" + PLATFORM + "/" + LIBRARY)) {
            if (in == null) {
                throw new UnsatisfiedLinkError("the jar has none for " + PLATFORM);
            }
            File file = new File(folder, "rdma-sock-" + System.nanoTime() + ".so");
            // The file is created exclusively, so another user can't have put one there.
            if (!file.createNewFile()) {
                throw new IOException(file.getName() + " exists already");
            }
            try {
                try (OutputStream out = new FileOutputStream(file)) {
                    in.transferTo(out);
                }
                loadExtracted(file);
            } finally {
                file.delete();
            }
        }
    }

    private static void loadExtracted(File file) throws IOException {
        try {
            System.load(file.getPath());
        } catch (UnsatisfiedLinkError e) {
            boolean isNoexec = file.setExecutable(true) && !file.canExecute();
            // The linker's message names the file twice.
            String cause = String.valueOf(e.getMessage()).replace(file.getPath() + ": ", "");
            throw new IOException(isNoexec ? "it is mounted noexec" : cause, e);
        }
    }

    /** Looks where jffi's own loader would. */
    private static @Nullable File installedLibrary() {
        String path =
                System.getProperty("jffi.boot.library.path", "") + ":" + System.getProperty("java.library.path", "");
        for (String folder : path.split(":", -1)) {
            for (String name : List.of(PLATFORM + "/" + LIBRARY, LIBRARY)) {
                File file = new File(folder, name).getAbsoluteFile();
                if (!folder.isEmpty() && file.isFile()) {
                    return file;
                }
            }
        }
        return null;
    }
}
