/* What the host lets this process use. */
#ifndef CUZK_BASE_LIMITS_H
#define CUZK_BASE_LIMITS_H

#include <stdint.h>

typedef struct {
    unsigned threads;      /* the CPUs of the affinity mask, or the cgroup quota rounded up if that is less */
    uint64_t ram_bytes;    /* the machine's */
    uint64_t memory_bytes; /* the least of that and the limits of our cgroup and its ancestors, v1 or v2 */
} cuzk_limits;

cuzk_limits cuzk_limits_read(void);

/* The same, with /proc and the cgroup mounts looked up under the folder `root`. */
cuzk_limits cuzk_limits_read_under(const char *root);

/* The most memory that this process has had resident. */
uint64_t cuzk_peak_rss_bytes(void);

#endif
