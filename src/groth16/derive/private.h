/* The inside of deriving. It is a fixed sequence of steps, most of which take a tile of points from the work file,
 * through the device, and back. So it needs little memory, and a kill loses two steps at most. */
#ifndef CUZK_GROTH16_DERIVE_PRIVATE_H
#define CUZK_GROTH16_DERIVE_PRIVATE_H

#include "base/numbers.h"
#include "groth16/derive.h"
#include "groth16/derive/work_file.h"
#include "groth16/key_file.h"
#include "r1cs/offsets.h"

/* The work file's arrays, by what they end up holding. Each has a point for each row of the domain, but the sums may be
 * more. A circuit without offsets has no cross points. The key is written from the first two alone. */
typedef enum {
    CUZK_ARRAY_G,
    CUZK_ARRAY_SUMS,  /* see cuzk_fold_sums; until then, scratch */
    CUZK_ARRAY_FOR_A, /* these three by matrix: what a term with the coefficient 1 adds to L */
    CUZK_ARRAY_FOR_B,
    CUZK_ARRAY_FOR_C,
    CUZK_ARRAYS,
} cuzk_array;

typedef struct {
    blst_p1_affine *points;
    cuzk_fr *weights;
    size_t step; /* within its stage */
} cuzk_tile;

typedef struct {
    const cuzk_run *run;
    cuzk_device *device;
    const cuzk_derivation *derivation;
    const cuzk_circuit *circuit;
    cuzk_work_file work;
    uint64_t array_starts[CUZK_ARRAYS];

    size_t tile_points;
    cuzk_tile tiles[2];
    cuzk_fr *twiddles;

    bool counting; /* steps only add up their costs */
    uint64_t next_step, cost_done, total_cost;
} cuzk_deriver;

static inline cuzk_status cuzk_array_read(const cuzk_deriver *job, blst_p1_affine *points, cuzk_array array,
                                          uint64_t first, size_t count) {
    return cuzk_work_file_read(&job->work, points, job->array_starts[array] + first, count);
}

static inline cuzk_status cuzk_array_write(const cuzk_deriver *job, const blst_p1_affine *points, cuzk_array array,
                                           uint64_t first, size_t count) {
    return cuzk_work_file_write(&job->work, points, job->array_starts[array] + first, count);
}

/* steps.c */

/* Moves a tile between memory and the work file, in parts that threads take at once. */
typedef struct {
    size_t parts;
    cuzk_status (*move_part)(const void *context, const cuzk_tile *tile, size_t part);
} cuzk_tile_move;

/* Steps that differ only in their tiles, and read nothing that another of them writes. */
typedef struct {
    size_t steps;
    uint64_t step_cost;
    unsigned levels; /* of the butterflies, which take the job's twiddles */
    bool weighted;
    cuzk_status (*prepare)(void *context); /* only if a step is left */
    cuzk_tile_move load, store;
    void *context;
} cuzk_stage;

/* These run the next steps of the sequence, but for those that were done before. */
cuzk_status cuzk_derive_step(cuzk_deriver *job, uint64_t cost, cuzk_task_fn step, void *context, size_t index);
cuzk_status cuzk_derive_stage(cuzk_deriver *job, const cuzk_stage *stage);

cuzk_status cuzk_derive_read_stock(const cuzk_deriver *job, blst_p1_affine *points, cuzk_section section, size_t first,
                                   size_t count);

/* transforms.c */

typedef enum { CUZK_UNWEIGHTED, CUZK_BY_INDEX, CUZK_BY_OFFSET } cuzk_weighting;

/* The input's points are first multiplied by their weights, which are short, and by the scale. `from` may be `to`. */
typedef struct {
    bool inverse; /* which leaves out the division by n */
    bool from_h;  /* the stock key's, in place of `from` */
    cuzk_array from, through, to;
    cuzk_weighting weights;
    unsigned side; /* of the offsets */
    cuzk_fr scale;
} cuzk_point_transform;

/* The levels of the longer of a transform's two passes. A tile must hold 2 to that power. */
static inline unsigned cuzk_most_levels(const cuzk_circuit *circuit) {
    return (circuit->log_domain + 1) / 2;
}

cuzk_status cuzk_derive_transform(cuzk_deriver *job, cuzk_point_transform whole);
void cuzk_derive_read_offsets(const cuzk_circuit *circuit, cuzk_fr *values, unsigned side, size_t first, size_t count);

/* row_points.c */

/* Fills every array but the sums. */
cuzk_status cuzk_derive_row_points(cuzk_deriver *job);

/* fold.c */

/* The constant has so many terms that threads must share them. */
enum { CUZK_CONSTANT_SUMS = 256 };

/* The sums have a run of points for each placement: what its rows add to the L of its bits, its wides, its inputs, its
 * outside, and in several parts the constant. A last run has what the inputs' own rows add to theirs. */
static inline size_t cuzk_fold_sums(const cuzk_template *shape) {
    return (size_t)shape->bits + shape->wides + shape->inputs + shape->outside + CUZK_CONSTANT_SUMS;
}

/* Where a placement's run starts among the sums. With the number of placements, where the last run does. */
uint64_t cuzk_fold_start(const cuzk_circuit *circuit, size_t placement);
cuzk_status cuzk_derive_fold(cuzk_deriver *job);

/* assembly.c */

cuzk_status cuzk_derive_assemble(const cuzk_deriver *job, cuzk_draft *file);

#endif
