package io.rdmasock.agent.startup;

import io.rdmasock.core.common.Log;
import io.rdmasock.core.config.Config;
import io.rdmasock.core.config.ConfigException;
import io.rdmasock.core.config.Setting;
import io.rdmasock.core.control.Reloader;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;

/** Carries the command {@code reload} out. Guarded by itself. */
final class RuleReloader implements Reloader {
    private static final Set<Setting> APPLIED_AT_ONCE = Set.of(Setting.LOG, Setting.LOG_LEVEL);

    private final Config atStartup;
    private final Hooks hooks;

    RuleReloader(Config atStartup, Hooks hooks) {
        this.atStartup = atStartup;
        this.hooks = hooks;
    }

    @Override
    public synchronized Map<String, Object> reload() throws ConfigException, IOException {
        String file = atStartup.file();
        if (file == null) {
            throw new IOException("its agent was started without a rule file");
        }
        Config config = Config.load(file, System.getProperties(), Map.of());
        config.settings().configureLog();
        hooks.useRules(config.rules());
        StringJoiner needRestart = new StringJoiner(" ");
        for (Setting setting : Setting.values()) {
            if (!APPLIED_AT_ONCE.contains(setting) && !config.settings().agreesWith(atStartup.settings(), setting)) {
                needRestart.add(setting.word());
            }
        }
        Log.info("reloaded " + config.describeRules()
                + (needRestart.length() == 0 ? "" : "; these settings need a restart: " + needRestart));
        Map<String, Object> fields = new LinkedHashMap<>();
        fields.put("file", file);
        fields.put("rules", (long) config.rules().all().size());
        fields.put("needRestart", needRestart.toString());
        return fields;
    }
}
