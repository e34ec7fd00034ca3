/* What proving takes of a machine, from a circuit's counts alone. The back ends allocate by these figures. */
#ifndef CUZK_DEVICE_NEEDS_H
#define CUZK_DEVICE_NEEDS_H

#include "base/numbers.h"
#include "device/device.h"

/* What the driver itself takes of a card: the context, the kernels' code and every thread's stack. It counts against
 * the limit. An idle device also holds the table of roots of unity. */
#define CUZK_CONTEXT_VRAM_BYTES (896 * CUZK_MIB)
#define CUZK_IDLE_VRAM_BYTES (CUZK_CONTEXT_VRAM_BYTES + 17 * CUZK_MIB)

/* Making a key from a seed takes this much more, until the device next resizes a workspace or a key, or frees one. */
#define CUZK_GENERATOR_VRAM_BYTES (104 * CUZK_MIB)

/* How much of a card is ours. CUZK_VRAM_AUTO leaves 5 GiB to other programs where that keeps 16 GiB for us. */
uint64_t cuzk_vram_allowance(uint64_t card_bytes, uint64_t limit);

typedef struct {
    uint32_t log_domain;
    uint32_t slots[CUZK_SLOT_KINDS];
    uint32_t points[CUZK_LISTS];
    uint32_t shared_wides;    /* those that a placement may read beside its own: the inputs, and other placements' */
    uint32_t placement_wides; /* the most that one placement owns */
    uint64_t rows_bytes;      /* the matrices A and B of the templates, and the densities, as a GPU holds them */
    uint64_t offsets_bytes;   /* what the host holds for a derived key; 0 for a stock one */
} cuzk_key_shape;

/* It needs no key, only the compiled circuit. */
cuzk_key_shape cuzk_key_shape_of(const cuzk_circuit *circuit);

typedef enum {
    CUZK_WORKSPACE_LEAST, /* every proof works, in short chunks and with its witness in pieces */
    CUZK_WORKSPACE_GOOD,  /* chunks are long enough for streaming to hide under the kernels */
    CUZK_WORKSPACE_BEST,  /* room for a whole witness and for batch-affine addition: worth less than any list's VRAM */
    CUZK_WORKSPACE_SIZES
} cuzk_workspace_size;

typedef struct {
    cuzk_list_bytes lists;
    unsigned reads[CUZK_LISTS]; /* of each list, by one proof whose partitions share a pass */
    /* What one read of a whole list takes from a stock file. A query's two lists are interleaved there, so each costs
     * the bytes of both; one pass fills both, if the shorter has room in RAM or VRAM. */
    cuzk_list_bytes file_bytes;
    uint64_t witness_bus_bytes; /* for one proof, at most */

    uint64_t key_vram_bytes, key_ram_bytes; /* what each device's key holds beside its prefixes */
    uint64_t image_ram_bytes;               /* what an image holds beside its lists */
    /* Held only while a call reads from the file. all_sums holds twice this, if H is read too. */
    uint64_t stream_ram_bytes;

    /* The lane's workspace, in rising sizes; 0 on the CPU. Any size between them is used. */
    uint64_t workspace_vram_bytes[CUZK_WORKSPACE_SIZES];
    uint64_t workspace_ram_bytes; /* held only while an operation runs; 0 on a GPU */
} cuzk_needs;

/* `batch_affine` is the device's; false suits every card but the H100 class. */
cuzk_needs cuzk_needs_of(const cuzk_key_shape *shape, unsigned partitions, cuzk_backend backend, bool batch_affine);

#endif
