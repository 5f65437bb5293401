/* The command "softnic", which works under running programs. */
#include "common/clock.h"
#include "common/pipes.h"
#include "sysfs.h"

#include <ctype.h>
#include <err.h>
#include <infiniband/verbs.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define USAGE "usage: softnic [defaults | [softN.]SETTING=NUMBER | stat | regions | mistakes]..."
#define CALIBRATION_US 20000
#define LONGEST_CLOCK_READ_NS 2000

static const struct setting {
    const char *name;
    size_t offset;
    uint64_t initial;
} settings[] = {
#define ROW(name, initial) {#name, offsetof(struct settings, name), initial},
        SETTINGS(ROW)};

static const struct setting *const settings_end = settings + sizeof settings / sizeof *settings;

/* Repeats a reading during which this thread lost its processor. */
static uint64_t read_both_clocks(uint64_t *nanos) {
    uint64_t count;
    for (int tries = 0; tries < 100; tries++) {
        *nanos = monotonic_ns();
        count = ticks();
        if (monotonic_ns() - *nanos < LONGEST_CLOCK_READ_NS) {
            break;
        }
    }
    return count;
}

static void calibrate_clock(void) {
    uint64_t start_ns, end_ns;
    uint64_t start = read_both_clocks(&start_ns);
    usleep(CALIBRATION_US);
    uint64_t end = read_both_clocks(&end_ns);
    fabric->tick_scale = ((unsigned __int128) (end_ns - start_ns) << 32) / (end - start);
}

static void change(int device, const struct setting *setting, uint64_t value) {
    struct settings before = fabric->settings[device];
    *(volatile uint64_t *) ((volatile char *) &fabric->settings[device] + setting->offset) = value;
    struct settings after = fabric->settings[device];
    if (after.down != before.down) {
        broadcast_event(device, after.down ? IBV_EVENT_PORT_ERR : IBV_EVENT_PORT_ACTIVE);
    }
    if (after.removed && !before.removed) {
        broadcast_event(device, IBV_EVENT_DEVICE_FATAL);
    }
}

static void set_defaults(void) {
    for (int device = 0; device < DEVICES; device++) {
        for (const struct setting *setting = settings; setting < settings_end; setting++) {
            change(device, setting, setting->initial);
        }
        publish_device(device);
    }
}

static const struct setting *find_setting(const char *name, size_t length) {
    for (const struct setting *setting = settings; setting < settings_end; setting++) {
        if (strlen(setting->name) == length && !strncmp(setting->name, name, length)) {
            return setting;
        }
    }
    errx(2, "there is no setting \"%.*s\"", (int) length, name);
}

static void assign(const char *word) {
    int first = 0, last = DEVICES - 1;
    if (!strncmp(word, "soft", 4) && isdigit(word[4]) && word[5] == '.') {
        first = last = word[4] - '0';
        if (last >= DEVICES) {
            errx(2, "there is no device soft%d", last);
        }
        word += 6;
    }
    const char *equals = strchr(word, '=');
    const struct setting *setting = find_setting(word, equals - word);
    char *end;
    uint64_t value = strtoul(equals + 1, &end, 0);
    if (!isdigit(equals[1]) || *end) {
        errx(2, "%s needs a number, not \"%s\"", setting->name, equals + 1);
    }
    for (int device = first; device <= last; device++) {
        change(device, setting, value);
        publish_device(device);
    }
}

static int by_pid(const void *one, const void *other) {
    return ((const struct thread_counts *) one)->pid - ((const struct thread_counts *) other)->pid;
}

static size_t counted_threads(void) {
    size_t count = fabric->threads;
    return count < MAX_THREADS ? count : MAX_THREADS;
}

static void add_up(struct counts *sum, const struct thread_counts *first, const struct thread_counts *end, int device) {
    for (const struct thread_counts *thread = first; thread < end; thread++) {
#define ADD(name) sum->name += thread->of[device].name;
        COUNTS(ADD)
    }
}

/* Prints nothing if the threads from first to end never used the device. */
static void print_process(const struct thread_counts *first, const struct thread_counts *end, int device) {
    struct counts sum = {0};
    add_up(&sum, first, end, device);
    if (memcmp(&sum, &(struct counts){0}, sizeof sum)) {
        printf("{\"pid\": %d, \"device\": %d", first->pid, device);
#define PRINT(name) printf(", \"" #name "\": %ld", (int64_t) sum.name);
        COUNTS(PRINT)
        puts("}");
    }
}

static void print_counts(void) {
    size_t count = counted_threads();
    struct thread_counts *threads = aligned_alloc(_Alignof(struct thread_counts), (count + 1) * sizeof *threads);
    memcpy(threads, fabric->counts, count * sizeof *threads);
    qsort(threads, count, sizeof *threads, by_pid);
    for (struct thread_counts *first = threads, *end = threads; first < threads + count; first = end) {
        while (end < threads + count && end->pid == first->pid) {
            end++;
        }
        for (int device = 0; device < DEVICES; device++) {
            print_process(first, end, device);
        }
    }
    free(threads);
}

static void print_regions(void) {
    for (uint32_t key = 1; key <= fabric->keys && key < MAX_KEYS; key++) {
        struct region *each = region(key);
        if (each->pd) {
            printf("{\"pid\": %d, \"device\": %d, \"length\": %lu, \"access\": %u}\n", each->pid, each->device,
                    each->length, each->access);
        }
    }
}

static void print_mistakes(void) {
    struct counts sum = {0};
    for (int device = 0; device < DEVICES; device++) {
        add_up(&sum, fabric->counts, fabric->counts + counted_threads(), device);
    }
#define PRINT_IF_ANY(name) \
    if (sum.name) { \
        printf(#name "=%lu\n", sum.name); \
    }
    MISTAKES(PRINT_IF_ANY)
}

int main(int count, char **words) {
    if (count < 2) {
        errx(2, USAGE);
    }
    map_fabric();
    if (!fabric->tick_scale) {
        calibrate_clock();
    }
    for (char **word = words + 1; *word; word++) {
        if (!strcmp(*word, "defaults")) {
            set_defaults();
        } else if (!strcmp(*word, "stat")) {
            print_counts();
        } else if (!strcmp(*word, "regions")) {
            print_regions();
        } else if (!strcmp(*word, "mistakes")) {
            print_mistakes();
        } else if (strchr(*word, '=')) {
            assign(*word);
        } else {
            errx(2, "what is \"%s\"?\n" USAGE, *word);
        }
    }
    return 0;
}
