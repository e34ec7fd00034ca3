/* The discrete logarithms of a development key's points, a batch at a time. */
#ifndef CUZK_GROTH16_SCALARS_H
#define CUZK_GROTH16_SCALARS_H

#include "device/device.h"
#include "groth16/qap.h"

typedef struct {
    cuzk_fr tau, alpha, beta, gamma, delta;
} cuzk_trapdoor;

/* A part of H, or the parts of the other lists that belong to a run of spans. The parts follow each other in
 * `scalars`, in the order of the lists. */
typedef struct {
    cuzk_fr *scalars; /* the caller's, with room for CUZK_QUERIES times cuzk_batch_length() */
    size_t count;     /* 0 once there are no more */
    const cuzk_span *spans;
    size_t span_count;
    struct {
        size_t first; /* in its list */
        size_t start; /* in `scalars` */
        size_t count;
    } parts[CUZK_LISTS];
} cuzk_batch;

typedef struct {
    const cuzk_circuit *circuit;
    cuzk_trapdoor trapdoor;
    cuzk_derived_secrets derived; /* if the circuit is */
    cuzk_qap *qap;
    cuzk_span *spans;
    size_t spans_left, h_done;
} cuzk_key_scalars;

/* The most variables, or points of H, in a batch. */
size_t cuzk_batch_length(const cuzk_circuit *circuit);

/* Where a span's scalars of one list start in its batch. */
static inline size_t cuzk_batch_position(const cuzk_batch *batch, const cuzk_span *span, cuzk_query query,
                                         cuzk_slot_kind kind) {
    const cuzk_list list = cuzk_list_of(query, kind);
    return batch->parts[list].start + span->before[query][kind] - batch->parts[list].first;
}

/* With `inputs_only` there are no batches. Call cuzk_key_scalars_end even if it fails. */
cuzk_status cuzk_key_scalars_begin(const cuzk_workers *workers, cuzk_key_scalars *source, const cuzk_circuit *circuit,
                                   uint64_t seed, bool inputs_only);
void cuzk_key_scalars_end(cuzk_key_scalars *source);

/* The memory that a source takes at most, its tasks' included. */
uint64_t cuzk_key_scalars_bytes(const cuzk_workers *workers, const cuzk_circuit *circuit);

/* Fails if a scalar is zero where the circuit's density has a point, or the reverse: no reader takes such a key. */
cuzk_status cuzk_key_scalars_next(const cuzk_workers *workers, cuzk_key_scalars *source, cuzk_batch *batch);

/* Those of the verifying key's input points, after the last batch. */
cuzk_status cuzk_key_scalars_of_inputs(const cuzk_workers *workers, cuzk_key_scalars *source, cuzk_fr *scalars);

#endif
