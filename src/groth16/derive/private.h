/* The inside of deriving. It is a fixed sequence of steps, each of which takes a tile of points from the work file,
 * through the device, and back. So it needs little memory, and a kill loses one step. */
#ifndef CUZK_GROTH16_DERIVE_PRIVATE_H
#define CUZK_GROTH16_DERIVE_PRIVATE_H

#include "base/numbers.h"
#include "groth16/derive.h"
#include "groth16/derive/work_file.h"
#include "groth16/key_file.h"
#include "r1cs/offsets.h"

/* The work file's arrays, by what they end up holding. Each has a point for each row of the domain, but the last may be
 * longer. A circuit without offsets has no cross points. */
typedef enum {
    CUZK_ARRAY_G,
    CUZK_ARRAY_FOR_A, /* these three by matrix: what a term with the coefficient 1 adds to L */
    CUZK_ARRAY_FOR_B,
    CUZK_ARRAY_FOR_C,
    CUZK_ARRAY_SUMS, /* see cuzk_fold_sums; until then, scratch */
} cuzk_array;

typedef struct {
    const cuzk_run *run;
    cuzk_device *device;
    const cuzk_derivation *derivation;
    const cuzk_circuit *circuit;
    cuzk_work_file work;

    size_t tile_points;
    blst_p1_affine *tile, *second_tile; /* adjacent */
    cuzk_fr *factors;                   /* as many as a tile has points */

    bool counting; /* steps only add up their costs */
    uint64_t next_step, cost_done, cost_at_step_end, total_cost;
} cuzk_deriver;

static inline uint64_t cuzk_array_start(const cuzk_circuit *circuit, cuzk_array array) {
    const bool skips_cross_points = !circuit->offsets->any && array > CUZK_ARRAY_G;
    return (uint64_t)(skips_cross_points ? array - 2 : array) << circuit->log_domain;
}

/* steps.c */

/* Runs the next step of the sequence, unless it was done before. */
cuzk_status cuzk_derive_step(cuzk_deriver *job, uint64_t cost, cuzk_task_fn step, void *context, size_t index);
/* On the tile, with the job's factors. */
cuzk_status cuzk_derive_butterflies(cuzk_deriver *job, size_t pairs, size_t distance);
/* Adds the first points of the second tile, times their factors, to those of the tile. It spoils the second tile. */
cuzk_status cuzk_derive_multiply_add(cuzk_deriver *job, size_t count);
/* The same, with the products alone. */
cuzk_status cuzk_derive_multiply(cuzk_deriver *job, size_t count);
cuzk_status cuzk_derive_read_stock(const cuzk_deriver *job, blst_p1_affine *points, cuzk_section section, size_t first,
                                   size_t count);

/* transforms.c */

/* Fills every array but the last. */
cuzk_status cuzk_derive_row_points(cuzk_deriver *job);

/* fold.c */

/* The constant has so many terms that threads must share them. */
enum { CUZK_CONSTANT_SUMS = 64 };

/* The last array has a run of points for each placement: what its rows add to the L of its bits, its wides, its inputs,
 * its outside, and in several parts the constant. */
static inline size_t cuzk_fold_sums(const cuzk_template *shape) {
    return (size_t)shape->bits + shape->wides + shape->inputs + shape->outside + CUZK_CONSTANT_SUMS;
}

/* Where a placement's run starts in the work file. With the number of placements, where the last ends. */
uint64_t cuzk_fold_start(const cuzk_circuit *circuit, size_t placement);
cuzk_status cuzk_derive_fold(cuzk_deriver *job);

/* assembly.c */

cuzk_status cuzk_derive_assemble(const cuzk_deriver *job, cuzk_draft *file);

#endif
