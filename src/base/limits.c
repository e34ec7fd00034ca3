#include "base/limits.h"

#include "base/numbers.h"

#include <linux/limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static FILE *open_under(const char *folder, const char *name) {
    char path[PATH_MAX];
    return snprintf(path, sizeof path, "%s/%s", folder, name) < (int)sizeof path ? fopen(path, "re") : NULL;
}

/* The positive number that is word `index` of a file's first line. 0 if there is none, as for "max" and "-1". */
static uint64_t read_number(const char *folder, const char *name, unsigned index) {
    FILE *file = open_under(folder, name);
    if (!file) return 0;
    char line[128], *rest = NULL;
    char *word = fgets(line, sizeof line, file) ? strtok_r(line, " \t\n", &rest) : NULL;
    fclose(file);
    for (; word && index; index--)
        word = strtok_r(NULL, " \t\n", &rest);
    return word && *word != '-' ? strtoull(word, NULL, 10) : 0;
}

static void apply_quota(cuzk_limits *limits, uint64_t quota, uint64_t period) {
    if (quota && period) limits->threads = (unsigned)cuzk_min(limits->threads, cuzk_div_up(quota, period));
}

/* A group has the files of its own version and controllers only. */
static void apply_group(cuzk_limits *limits, const char *folder) {
    static const char *const memory_files[] = {"memory.max", "memory.high", "memory.limit_in_bytes"};
    for (size_t i = 0; i < CUZK_COUNT_OF(memory_files); i++) {
        const uint64_t bytes = read_number(folder, memory_files[i], 0);
        if (bytes) limits->memory_bytes = cuzk_min(limits->memory_bytes, bytes);
    }
    apply_quota(limits, read_number(folder, "cpu.max", 0), read_number(folder, "cpu.max", 1));
    apply_quota(limits, read_number(folder, "cpu.cfs_quota_us", 0), read_number(folder, "cpu.cfs_period_us", 0));
}

static bool list_has(const char *list, const char *word) {
    const size_t length = strlen(word);
    for (const char *at = list; (at = strstr(at, word)); at += length)
        if ((at == list || at[-1] == ',') && (at[length] == ',' || at[length] == '\0')) return true;
    return false;
}

/* Applies `group` and its ancestors, as far up as the mount shows them. A container often mounts its own group as the
 * top, and then the part of the path that leads there is left out. */
static void apply_mount(cuzk_limits *limits, const char *root, const char *mount_point, const char *mounted_group,
                        const char *group) {
    const size_t shared = strcmp(mounted_group, "/") == 0 ? 0 : strlen(mounted_group);
    const bool below = strncmp(group, mounted_group, shared) == 0 && (group[shared] == '/' || group[shared] == '\0');
    char folder[PATH_MAX];
    if (snprintf(folder, sizeof folder, "%s%s%s", root, mount_point, below ? group + shared : "") >= (int)sizeof folder)
        return;
    char *top = folder + strlen(root) + strlen(mount_point);
    for (char *slash = top + strlen(top); slash; slash = strrchr(top, '/')) {
        *slash = '\0';
        apply_group(limits, folder);
    }
}

/* `controller` is null for the v2 hierarchy. */
static void apply_hierarchy(cuzk_limits *limits, const char *root, const char *controller, const char *group) {
    FILE *mounts = open_under(root, "proc/self/mountinfo");
    if (!mounts) return;
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, mounts) > 0) {
        char mounted_group[1024], mount_point[1024], type[32], options[256];
        const char *tail = strstr(line, " - ");
        if (!tail || sscanf(line, "%*s %*s %*s %1023s %1023s", mounted_group, mount_point) != 2 ||
            sscanf(tail, " - %31s %*s %255s", type, options) != 2)
            continue;
        if (controller ? strcmp(type, "cgroup") == 0 && list_has(options, controller) : strcmp(type, "cgroup2") == 0)
            apply_mount(limits, root, mount_point, mounted_group, group);
    }
    free(line);
    fclose(mounts);
}

/* Each line is "number:controllers:group". */
static void apply_cgroups(cuzk_limits *limits, const char *root) {
    FILE *groups = open_under(root, "proc/self/cgroup");
    if (!groups) return;
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, groups) > 0) {
        char *rest = line;
        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":");
        const char *group = strsep(&rest, "\n");
        if (!group) continue;
        if (*controllers == '\0') apply_hierarchy(limits, root, NULL, group);
        if (list_has(controllers, "memory")) apply_hierarchy(limits, root, "memory", group);
        if (list_has(controllers, "cpu")) apply_hierarchy(limits, root, "cpu", group);
    }
    free(line);
    fclose(groups);
}

static unsigned allowed_cpus(void) {
    cpu_set_t masks[8]; /* 8192 CPUs, the most that Linux supports */
    if (sched_getaffinity(0, sizeof masks, masks) != 0) return 1;
    return (unsigned)CPU_COUNT_S(sizeof masks, masks);
}

cuzk_limits cuzk_limits_read_under(const char *root) {
    cuzk_limits limits = {.threads = allowed_cpus(), .ram_bytes = read_number(root, "proc/meminfo", 1) * 1024};
    if (!limits.ram_bytes) limits.ram_bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    limits.memory_bytes = limits.ram_bytes;
    apply_cgroups(&limits, root);
    return limits;
}

cuzk_limits cuzk_limits_read(void) {
    return cuzk_limits_read_under("");
}

/* getrusage starts from the size of the process that launched us, so it serves only where /proc has no figure. */
uint64_t cuzk_peak_rss_bytes(void) {
    static const char field[] = "VmHWM:";
    uint64_t kibibytes = 0;
    FILE *file = open_under("/proc/self", "status");
    for (char line[128]; file && fgets(line, sizeof line, file);)
        if (strncmp(line, field, strlen(field)) == 0) kibibytes = strtoull(line + strlen(field), NULL, 10);
    if (file) fclose(file);
    struct rusage usage;
    if (!kibibytes && getrusage(RUSAGE_SELF, &usage) == 0) kibibytes = (uint64_t)usage.ru_maxrss;
    return kibibytes * 1024;
}
