/* Limits read from mock /proc and cgroup trees. */
#include "base/file.h"
#include "base/limits.h"
#include "base/numbers.h"
#include "support/check.h"
#include "support/scratch.h"

#include <libgen.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>

static void put(const char *name, const char *text) {
    char folder[4096];
    snprintf(folder, sizeof folder, "%s", scratch_path(name));
    assert_ok(cuzk_directory_make(dirname(folder)));
    assert_ok(cuzk_file_replace(scratch_path(name), text, strlen(text)));
}

static cuzk_limits read_mock(void) {
    put("proc/meminfo", "MemTotal:       67108864 kB\nMemFree:         1024 kB\n");
    return cuzk_limits_read_under(scratch_path(""));
}

static void without_cgroups_all_the_ram_counts(void **state) {
    (void)state;
    assert_int_equal(read_mock().ram_bytes, 64 * CUZK_GIB);
    assert_int_equal(read_mock().memory_bytes, 64 * CUZK_GIB);
    assert_true(cuzk_limits_read().memory_bytes > 0 && cuzk_peak_rss_bytes() > 0);
}

static void v2_takes_the_least_of_all_ancestors(void **state) {
    (void)state;
    const unsigned cpus = read_mock().threads;
    put("proc/self/cgroup", "0::/a/b/c\n");
    put("proc/self/mountinfo", "20 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
                               "30 20 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw\n");
    put("sys/fs/cgroup/a/b/c/memory.max", "max\n");
    put("sys/fs/cgroup/a/b/c/cpu.max", "max 100000\n");
    put("sys/fs/cgroup/other/memory.max", "4096\n");
    assert_int_equal(read_mock().memory_bytes, 64 * CUZK_GIB);
    assert_int_equal(read_mock().threads, cpus);
    put("sys/fs/cgroup/a/b/memory.max", "8589934592\n");
    put("sys/fs/cgroup/a/memory.max", "4294967296\n");
    put("sys/fs/cgroup/a/cpu.max", "150000 100000\n");
    assert_int_equal(read_mock().memory_bytes, 4 * CUZK_GIB);
    assert_int_equal(read_mock().threads, cuzk_min(cpus, 2));
    put("sys/fs/cgroup/memory.high", "1073741824\n");
    put("sys/fs/cgroup/a/b/cpu.max", "20000 100000\n");
    assert_int_equal(read_mock().memory_bytes, CUZK_GIB);
    assert_int_equal(read_mock().threads, 1);
}

static void v1_is_found_where_a_container_mounts_it(void **state) {
    (void)state;
    const unsigned cpus = read_mock().threads;
    put("proc/self/cgroup", "5:cpuset:/\n4:memory:/docker/x/job\n3:cpu,cpuacct:/docker/x\n");
    put("proc/self/mountinfo", "31 20 0:27 /docker/x /sys/fs/cgroup/memory ro - cgroup cgroup rw,memory\n"
                               "32 20 0:28 /docker/x /sys/fs/cgroup/cpu,cpuacct ro - cgroup cgroup rw,cpu,cpuacct\n");
    put("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
    put("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
    put("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
    assert_int_equal(read_mock().memory_bytes, 64 * CUZK_GIB);
    assert_int_equal(read_mock().threads, cpus);
    put("sys/fs/cgroup/memory/job/memory.limit_in_bytes", "2147483648\n");
    put("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "100000\n");
    assert_int_equal(read_mock().memory_bytes, 2 * CUZK_GIB);
    assert_int_equal(read_mock().threads, 1);
}

static void threads_follow_the_affinity_mask(void **state) {
    (void)state;
    cpu_set_t allowed, mask;
    assert_int_equal(sched_getaffinity(0, sizeof allowed, &allowed), 0);
    CPU_ZERO(&mask);
    for (int cpu = 0; cpu < CPU_SETSIZE && CPU_COUNT(&mask) < 2; cpu++) {
        if (!CPU_ISSET(cpu, &allowed)) continue;
        CPU_SET(cpu, &mask);
        assert_int_equal(sched_setaffinity(0, sizeof mask, &mask), 0);
        assert_int_equal(read_mock().threads, CPU_COUNT(&mask));
    }
    assert_int_equal(sched_setaffinity(0, sizeof allowed, &allowed), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(without_cgroups_all_the_ram_counts),
        scratch_test(v2_takes_the_least_of_all_ancestors),
        scratch_test(v1_is_found_where_a_container_mounts_it),
        scratch_test(threads_follow_the_affinity_mask),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
