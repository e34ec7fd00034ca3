/* A device does everything large in a proof. A back end is one table of operations.
 *
 * Threads: each lane runs one operation at a time, and the lanes of a device may run at once. A key belongs to one
 * lane. Keys may be made, resized, filled and freed from other threads while the lanes work: see key.h. */
#ifndef CUZK_DEVICE_DEVICE_H
#define CUZK_DEVICE_DEVICE_H

#include "base/pool.h"
#include "device/lists.h"

typedef struct cuzk_device cuzk_device;

typedef struct cuzk_image cuzk_image;
typedef struct cuzk_prefixes cuzk_prefixes;

/* One device's hold on a key: the circuit's rows, and a prefix of each list. Each back end starts its own with this. */
typedef struct {
    cuzk_device *device;
    const cuzk_circuit *circuit;
    cuzk_image *image;
    cuzk_prefixes *prefixes; /* how long they are, and how far filled */
} cuzk_device_key;

/* The urgent lane has a workspace of its own, so a small proof can run while a large one is paused at a checkpoint. */
typedef enum { CUZK_LANE_MAIN, CUZK_LANE_URGENT, CUZK_LANES } cuzk_lane;

/* What a call has moved so far. Only the calling thread writes it, so a checkpoint may read it. */
typedef struct {
    uint64_t bus_bytes;             /* of keys and witnesses, from host memory to a GPU */
    uint64_t disk_bytes;            /* read from the key's file, which the page cache may have served */
    uint64_t scalars, zero_scalars; /* of a derived key's quotients, padding included */
    const char *awaited_file; /* its path during a checkpoint, if it has given nothing since the last one; else null */
} cuzk_traffic;

/* How an operation shares the machine. `checkpoint`, if set, is called on the caller's thread between slices of about
 * 100 ms at most. It may block, or use the other lane; a failure from it ends the operation with that status. It is
 * called as often while the operation waits for its key's file, and a read that hangs is then left behind. */
typedef struct {
    cuzk_workers workers;
    cuzk_status (*checkpoint)(void *context);
    void *context;
    cuzk_traffic *traffic; /* added to; may be null */
} cuzk_run;

/* Lets the caller cancel or pre-empt. */
static inline cuzk_status cuzk_run_checkpoint(const cuzk_run *run) {
    if (run->workers.cancelled && run->workers.cancelled(run->workers.context))
        return CUZK_FAIL(CUZK_ERR_CANCELLED, "cancelled");
    return run->checkpoint ? run->checkpoint(run->context) : CUZK_OK;
}

typedef struct {
    blst_p1 l, a;
    blst_p2 b;
} cuzk_witness_sums;

enum { CUZK_MAX_BATCH = 20 };

static inline cuzk_status cuzk_check_batch(size_t count) {
    if (count >= 1 && count <= CUZK_MAX_BATCH) return CUZK_OK;
    return CUZK_FAIL(CUZK_ERR_INPUT, "a batch has 1 to %d witnesses, not %zu", CUZK_MAX_BATCH, count);
}

/* A table of 2^levels rows of points. First each point is multiplied by its weight. Then at each level l, from 0 up,
 * each row is multiplied by its twiddle, and the rows that lie 2^l apart, in blocks of twice that, are paired:
 * (x, y) becomes (x + y, x - y). A factor of 1 costs nothing, and a short one little. */
typedef struct {
    blst_p1_affine *points;  /* of G1, row by row; any of them may be the identity */
    const cuzk_fr *weights;  /* one for each point, or null */
    const cuzk_fr *twiddles; /* for each level, one for each row */
    unsigned levels;
    size_t columns;
} cuzk_butterflies;

/* Pinning holds the driver's lock, which would stall an urgent proof. So memory is pinned in pieces that do not cross
 * multiples of this. */
enum { CUZK_PIN_BYTES = 256 << 20 };

typedef struct {
    void (*close)(cuzk_device *device);

    /* The VRAM that this device holds, and how much more it can take, given its limit and the card's other users. */
    cuzk_status (*memory)(cuzk_device *device, uint64_t *used_bytes, uint64_t *free_bytes);

    /* Host memory that the device reads at full speed (pinned, for every GPU). Slow to get, so keep it. Any device of
     * the same back end may free it. */
    cuzk_status (*host_alloc)(cuzk_device *device, const cuzk_workers *workers, void **memory, size_t bytes);
    void (*host_free)(cuzk_device *device, void *memory, size_t bytes);

    /* The same for one piece of the caller's own pages, which keep their contents. Null if the device needs no pinning.
     * A lost device fails to unpin, and those addresses must then never be mapped again. */
    cuzk_status (*host_pin)(cuzk_device *device, const cuzk_workers *workers, void *piece, size_t bytes);
    bool (*host_unpin)(cuzk_device *device, void *piece);

    /* Gives a lane exactly this much VRAM to work in, which may be 0, once its running operation has ended. After a
     * failure it has what it had, or less. An operation that finds less than its key's least takes that much itself.
     * The CPU keeps no workspace between operations. */
    cuzk_status (*workspace_resize)(cuzk_device *device, cuzk_lane lane, uint64_t bytes);

    /* A key with empty prefixes, which holds a count on the image. It takes the `key_vram_bytes` of needs.h. */
    cuzk_status (*key_new)(cuzk_device *device, cuzk_device_key **key, cuzk_image *image, cuzk_lane lane);
    /* `key` must be idle, but a read of its file may still hang. */
    void (*key_free)(cuzk_device_key *key);

    /* The prefixes, in points, for key.h alone to call. The CPU keeps them in ordinary memory. Resizing keeps the
     * points that both sizes have, and a growth that fails changes nothing. Threads may write different parts at once.
     */
    cuzk_status (*prefix_resize)(cuzk_device_key *key, cuzk_list list, size_t count);
    cuzk_status (*prefix_write)(cuzk_device_key *key, cuzk_list list, size_t first, const void *points, size_t count);
    /* Gives points as the image holds them. If that is in a file's encoding, the prefix's own are spoiled. */
    cuzk_status (*prefix_read)(cuzk_device_key *key, cuzk_list list, size_t first, void *points, size_t count);
    /* Converts and checks points that were written in a key file's encoding. Null if the host must do that. */
    cuzk_status (*prefix_decode)(cuzk_device_key *key, cuzk_list list, size_t first, size_t count);

    /* The next three take each point from the nearest place that has it, and keep what they fetch wherever there is
     * empty room for it. A fault of the file is CUZK_ERR_KEY, with its path: then free the image and its keys. */

    /* The sum of h_i H_i, where h is the quotient of a(X) b(X) by X^n - 1. With a derived key, part of it
     * is in the L sum instead, so a proof's sums must all come from one form of its key. */
    cuzk_status (*quotient_sum)(cuzk_device_key *key, const cuzk_run *run, blst_p1 *sum, const cuzk_witness *witness);
    /* The L, A and B sums of 1 to CUZK_MAX_BATCH witnesses, in one pass over the key. */
    cuzk_status (*witness_sums)(cuzk_device_key *key, const cuzk_run *run, cuzk_witness_sums *sums,
                                const cuzk_witness *witnesses, size_t count);
    /* Both of those, for every witness. A GPU sums the lists of bits beside the quotients, so where they come from the
     * file this takes the longer of the reading and the computing, and not their sum. */
    cuzk_status (*all_sums)(cuzk_device_key *key, const cuzk_run *run, blst_p1 *quotient_sums, cuzk_witness_sums *sums,
                            const cuzk_witness *witnesses, size_t count);

    /* points[i] = scalars[i] times the group's generator, for making keys. Any thread may call it, beside the lanes. */
    cuzk_status (*multiply_generator)(cuzk_device *device, const cuzk_run *run, cuzk_group group, void *points,
                                      const cuzk_fr *scalars, size_t count);

    /* For deriving keys, on the main lane. Its arrays are best from host_alloc. A GPU's slices are whole levels. */
    cuzk_status (*butterflies)(cuzk_device *device, const cuzk_run *run, const cuzk_butterflies *butterflies);

    /* The kernels alone, for tests and benchmarks, on the main lane. `seconds` leaves out the copies to and fro. */
    cuzk_status (*msm)(cuzk_device *device, const cuzk_run *run, cuzk_group group, void *sum, double *seconds,
                       const void *points, const cuzk_fr *scalars, size_t count);
    /* Coefficients become the values at w^0, w^1 and so on, both in natural order. */
    cuzk_status (*ntt)(cuzk_device *device, const cuzk_run *run, cuzk_fr *values, double *seconds, unsigned log_size);
} cuzk_device_ops;

typedef enum { CUZK_BACKEND_CPU, CUZK_BACKEND_CUDA } cuzk_backend;

/* Each back end starts its own device with this. */
struct cuzk_device {
    const cuzk_device_ops *ops;
    cuzk_backend backend;
    int ordinal;
    char name[96];
    char uuid[48];       /* as nvidia-smi prints it; empty for the CPU */
    uint64_t vram_bytes; /* the card's, or the limit if that is lower; 0 for the CPU */
    bool batch_affine;   /* whether it gains from the largest workspace of needs.h */
};

/* Limits on VRAM that are no number of bytes. */
#define CUZK_VRAM_AUTO ((uint64_t)0)
#define CUZK_VRAM_ALL UINT64_MAX

typedef struct {
    int ordinal;         /* among the cards that CUDA_VISIBLE_DEVICES leaves */
    uint64_t vram_limit; /* as for cuzk_vram_allowance */
    bool portable;       /* only the kernels that every card or processor runs */
    size_t max_chunk;    /* for tests: the most points in one slice of a sum; 0 lets the device choose */
} cuzk_device_options;

cuzk_status cuzk_cpu_open(cuzk_device **device, const cuzk_device_options *options);

/* Both fail with the reason when there is no driver or card, or the program was built without CUDA. */
cuzk_status cuzk_cuda_count(int *count);
cuzk_status cuzk_cuda_open(cuzk_device **device, const cuzk_device_options *options);

#endif
