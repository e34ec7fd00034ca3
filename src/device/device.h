/* A device does everything large in a proof. A back end is one table of operations.
 *
 * Threads: each lane runs one operation at a time, and the lanes of a device may run at once. A key belongs to one
 * lane. Different keys may be made, written, moved and freed from other threads while the lanes work. */
#ifndef CUZK_DEVICE_DEVICE_H
#define CUZK_DEVICE_DEVICE_H

#include "base/pool.h"
#include "r1cs/circuit.h"

typedef struct cuzk_device cuzk_device;

/* A proving key's points and its circuit's rows, as one device holds them. Each back end starts its own with this. */
typedef struct {
    cuzk_device *device;
    const cuzk_circuit *circuit;     /* outlives the key */
    uint64_t vram_bytes, host_bytes; /* what it holds; the lane's workspace is not included */
} cuzk_device_key;

/* The urgent lane has a workspace of its own, so a small proof can run while a large one is paused at a checkpoint. */
typedef enum { CUZK_LANE_MAIN, CUZK_LANE_URGENT, CUZK_LANES } cuzk_lane;

/* Points are blst_p1_affine in G1 and blst_p2_affine in G2, all zero for the identity; sums are blst_p1 or blst_p2. */
typedef enum { CUZK_G1, CUZK_G2 } cuzk_group;

static inline size_t cuzk_point_bytes(cuzk_group group) {
    return group == CUZK_G1 ? sizeof(blst_p1_affine) : sizeof(blst_p2_affine);
}

/* A key's lists. Each query is split by kind of slot, and has the points of circuit.density in slot order. H has
 * 2^log_domain - 1 points, from degree 0. B is in G2: a proof needs no B in G1. */
typedef enum {
    CUZK_LIST_L_BITS,
    CUZK_LIST_L_WIDES,
    CUZK_LIST_A_BITS,
    CUZK_LIST_A_WIDES,
    CUZK_LIST_B_BITS,
    CUZK_LIST_B_WIDES,
    CUZK_LIST_H,
    CUZK_LISTS
} cuzk_list;

static inline cuzk_list cuzk_list_of(cuzk_query query, cuzk_slot_kind kind) {
    return (cuzk_list)((unsigned)query * (unsigned)CUZK_SLOT_KINDS + (unsigned)kind);
}

static inline cuzk_group cuzk_list_group(cuzk_list list) {
    return list == CUZK_LIST_B_BITS || list == CUZK_LIST_B_WIDES ? CUZK_G2 : CUZK_G1;
}

static inline size_t cuzk_list_length(const cuzk_circuit *circuit, cuzk_list list) {
    if (list == CUZK_LIST_H) return ((size_t)1 << circuit->log_domain) - 1;
    return circuit->density[(unsigned)list / CUZK_SLOT_KINDS][(unsigned)list % CUZK_SLOT_KINDS].count;
}

/* What a key would take. */
typedef struct {
    uint64_t key_vram_bytes, key_host_bytes;
    uint64_t workspace_vram_bytes; /* how much the lane's workspace must grow; it stays until the device is closed */
    uint64_t workspace_host_bytes; /* held only while an operation runs */
} cuzk_footprint;

/* How an operation shares the machine. `checkpoint`, if set, is called on the caller's thread between slices of about
 * 100 ms at most. It may block, or use the other lane; a failure from it ends the operation with that status. */
typedef struct {
    cuzk_workers workers;
    cuzk_status (*checkpoint)(void *context);
    void *context;
} cuzk_run;

typedef struct {
    blst_p1 l, a;
    blst_p2 b;
} cuzk_witness_sums;

enum { CUZK_MAX_BATCH = 20 };

typedef struct {
    void (*close)(cuzk_device *device);

    /* The VRAM that this device holds, and how much more it can take, given its limit and the card's other users. */
    cuzk_status (*memory)(cuzk_device *device, uint64_t *used_bytes, uint64_t *free_bytes);

    /* Host memory that the device reads at full speed (pinned, for every GPU). Slow to get, so keep it. Any device of
     * the same back end may free it. */
    cuzk_status (*host_alloc)(cuzk_device *device, const cuzk_workers *workers, void **memory, size_t bytes);
    void (*host_free)(cuzk_device *device, void *memory, size_t bytes);

    /* What key_new would take with `vram_room` more bytes of VRAM at most. Lists that do not fit stay in pinned host
     * memory and are streamed. CUZK_ERR_MEMORY, with both numbers, if not even that fits. */
    cuzk_status (*key_plan)(cuzk_device *device, cuzk_footprint *footprint, const cuzk_circuit *circuit, cuzk_lane lane,
                            uint64_t vram_room);
    /* If the workspace must grow, this waits for the lane's running operation. */
    cuzk_status (*key_new)(cuzk_device *device, const cuzk_workers *workers, cuzk_device_key **key,
                           const cuzk_circuit *circuit, cuzk_lane lane, uint64_t vram_room);
    /* Fills part of a list. Several threads may write different parts at once. */
    cuzk_status (*key_write)(cuzk_device_key *key, cuzk_list list, size_t first, const void *points, size_t count);
    /* May be null. For a key whose lists were all written in the encoding of a key file, converts them where they lie.
     * `valid` tells whether every one was an uncompressed point on its curve. */
    cuzk_status (*key_decode)(cuzk_device_key *key, bool *valid);
    /* Moves lists of an idle key between VRAM and host memory, so that it holds as much VRAM as it can up to
     * `vram_bytes`. Its rows always stay in VRAM. */
    cuzk_status (*key_move)(cuzk_device_key *key, const cuzk_workers *workers, uint64_t vram_bytes);
    void (*key_free)(cuzk_device_key *key);

    /* The sum of h_i H_i, where h is the quotient of a(X) b(X) by X^n - 1. */
    cuzk_status (*quotient_sum)(cuzk_device_key *key, const cuzk_run *run, blst_p1 *sum, const cuzk_witness *witness);
    /* The L, A and B sums of 1 to CUZK_MAX_BATCH witnesses, in one pass over the key. */
    cuzk_status (*witness_sums)(cuzk_device_key *key, const cuzk_run *run, cuzk_witness_sums *sums,
                                const cuzk_witness *witnesses, size_t count);

    /* points[i] = scalars[i] times the group's generator, for making keys. Any thread may call it, beside the lanes. */
    cuzk_status (*multiply_generator)(cuzk_device *device, const cuzk_run *run, cuzk_group group, void *points,
                                      const cuzk_fr *scalars, size_t count);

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
};

typedef struct {
    int ordinal;         /* among the cards that CUDA_VISIBLE_DEVICES leaves */
    uint64_t vram_limit; /* 0 for the whole card */
    bool portable;       /* only the kernels that every card or processor runs */
    size_t max_chunk;    /* for tests: the most points in one slice of a sum; 0 lets the device choose */
} cuzk_device_options;

cuzk_status cuzk_cpu_open(cuzk_device **device, const cuzk_device_options *options);

/* Both fail with the reason when there is no driver or card, or the program was built without CUDA. */
cuzk_status cuzk_cuda_count(int *count);
cuzk_status cuzk_cuda_open(cuzk_device **device, const cuzk_device_options *options);

#endif
