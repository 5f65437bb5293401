package io.rdmasock.bindings.libc;

import com.kenai.jffi.Version;
import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.reflect.Field;
import java.util.List;

/**
 * Loads jffi's native library from the jar. jffi's own loader names its file with SecureRandom, which takes a tenth of
 * a second and sets up the security providers before the application has chosen them.
 */
final class JffiLoader {
    private static final List<String> JFFI_SETTINGS =
            List.of("jffi.boot.library.path", "jffi.extract.dir", "jffi.extract.name");

    private JffiLoader() {}

    /** Leaves the work to jffi if the user has configured it, or if the temporary folder can't be used. */
    static void load() {
        for (String setting : JFFI_SETTINGS) {
            if (System.getProperty(setting) != null) {
                return;
            }
        }
        try {
            Field isLoaded = Class.forName("com.kenai.jffi.Init").getDeclaredField("loaded");
            isLoaded.setAccessible(true);
            if (!isLoaded.getBoolean(null)) {
                isLoaded.setBoolean(null, extractAndLoad());
            }
        } catch (IOException | ReflectiveOperationException | UnsatisfiedLinkError leftToJffi) {
            // jffi also tries the working folder, and its error names the cause.
        }
    }

    private static boolean extractAndLoad() throws IOException {
        String cpu = System.getProperty("os.arch").replace("amd64", "x86_64");
        String resource = "jni/" + cpu + "-Linux/libjffi-" + Version.MAJOR + "." + Version.MINOR + ".so";
        File file = new File(System.getProperty("java.io.tmpdir"), "rdma-sock-" + System.nanoTime() + ".so");
        try (InputStream in = JffiLoader.class.getClassLoader().getResourceAsStream(resource)) {
            // The file is created exclusively, so another user can't have put one there.
            if (in == null || !file.createNewFile()) {
                return false;
            }
            try {
                try (OutputStream out = new FileOutputStream(file)) {
                    in.transferTo(out);
                }
                System.load(file.getAbsolutePath());
                return true;
            } finally {
                file.delete();
            }
        }
    }
}
