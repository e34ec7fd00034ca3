#include "groth16/scalars.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* Sizes follow the circuit up to these limits, so a small circuit takes little memory and the same paths. */
enum {
    LONGEST_BATCH = 1 << 20,
    SHORTEST_BATCH = 256,
    LONGEST_TASK = 1 << 13,
    TASKS_IN_A_BATCH = 16,
    VALUES_AT_ONCE = 256
};

size_t cuzk_batch_length(const cuzk_circuit *circuit) {
    return cuzk_min(cuzk_max(((uint64_t)1 << circuit->log_domain) / 8, SHORTEST_BATCH), LONGEST_BATCH);
}

static uint32_t task_length(const cuzk_circuit *circuit) {
    return (uint32_t)cuzk_min(cuzk_batch_length(circuit) / TASKS_IN_A_BATCH, LONGEST_TASK);
}

static uint32_t group_rows(const cuzk_circuit *circuit) {
    return (uint32_t)(4 * cuzk_batch_length(circuit));
}

static cuzk_fr derive(const char *name, uint64_t seed) {
    char text[64];
    const int length = snprintf(text, sizeof text, "cuzk development key 1 %s %" PRIu64, name, seed);
    uint8_t digest[32];
    blst_sha256(digest, (const uint8_t *)text, (size_t)length);
    return cuzk_fr_from_digest(digest);
}

cuzk_status cuzk_key_scalars_begin(const cuzk_workers *workers, cuzk_key_scalars *source, const cuzk_circuit *circuit,
                                   uint64_t seed, bool inputs_only) {
    const cuzk_trapdoor trapdoor = {derive("tau", seed), derive("alpha", seed), derive("beta", seed),
                                    derive("gamma", seed), derive("delta", seed)};
    *source = (cuzk_key_scalars){.circuit = circuit, .trapdoor = trapdoor};
    if (inputs_only)
        source->h_done = cuzk_list_length(circuit, CUZK_LIST_H);
    else
        CUZK_TRY(cuzk_spans_new(&source->spans, &source->spans_left, circuit, task_length(circuit)));
    const cuzk_derived_secrets *derived = circuit->offsets ? &source->derived : NULL;
    if (derived) CUZK_TRY(cuzk_derived_secrets_find(workers, &source->derived, circuit, trapdoor.tau, trapdoor.delta));
    return cuzk_qap_new(workers, &source->qap, circuit, trapdoor.tau, derived, group_rows(circuit), inputs_only);
}

void cuzk_key_scalars_end(cuzk_key_scalars *source) {
    cuzk_qap_free(source->qap);
    free(source->spans);
}

uint64_t cuzk_key_scalars_bytes(const cuzk_workers *workers, const cuzk_circuit *circuit) {
    uint64_t most_shared = 0;
    for (uint32_t i = 0; i < circuit->template_count; i++)
        most_shared = cuzk_max(most_shared, 1 + (uint64_t)circuit->templates[i].inputs + circuit->templates[i].outside);
    const uint64_t spans = (circuit->inputs + circuit->aux) / task_length(circuit) + circuit->placement_count + 2;
    return cuzk_qap_bytes(circuit, group_rows(circuit)) + spans * sizeof(cuzk_span) +
           cuzk_workers_count(workers) * most_shared * sizeof(cuzk_qap_values);
}

/* beta, alpha and 1 over the divisor, which is delta for auxiliaries and gamma for inputs. */
static cuzk_qap_values weights_over(const cuzk_trapdoor *trapdoor, cuzk_fr divisor) {
    const cuzk_fr inverse = cuzk_fr_inverse(divisor);
    return (cuzk_qap_values){
        .of = {cuzk_fr_mul(trapdoor->beta, inverse), cuzk_fr_mul(trapdoor->alpha, inverse), inverse}};
}

static cuzk_fr weigh(const cuzk_qap_values *values, const cuzk_qap_values *weights) {
    cuzk_fr sum = CUZK_FR_ZERO, product;
    for (int matrix = 0; matrix < CUZK_MATRICES; matrix++) {
        if (cuzk_fr_is_zero(values->of[matrix])) continue;
        blst_fr_mul(&product, &values->of[matrix], &weights->of[matrix]);
        blst_fr_add(&sum, &sum, &product);
    }
    return sum;
}

typedef struct {
    const cuzk_key_scalars *source;
    const cuzk_batch *batch;
    cuzk_qap_values weights;
} filling;

static cuzk_status density_fault(cuzk_query query, cuzk_slot_kind kind, uint32_t slot, bool listed) {
    const char *kind_name = kind == CUZK_SLOTS_BIT ? "bit" : "wide";
    if (query == CUZK_QUERY_L)
        return CUZK_FAIL(CUZK_ERR_INTERNAL, "the circuit has no key: no row constrains %s slot %u", kind_name, slot);
    return CUZK_FAIL(CUZK_ERR_INTERNAL, "the circuit has no key: %s slot %u %s in %c, against its density", kind_name,
                     slot, listed ? "has no term" : "has a term", query == CUZK_QUERY_A ? 'A' : 'B');
}

static cuzk_status fill_slots(const filling *job, const cuzk_span *span, cuzk_slot_kind kind) {
    cuzk_fr *next[CUZK_QUERIES];
    for (cuzk_query query = 0; query < CUZK_QUERIES; query++)
        next[query] = job->batch->scalars + cuzk_batch_position(job->batch, span, query, kind);
    cuzk_qap_values values[VALUES_AT_ONCE];
    for (uint32_t i = 0; i < span->slots[kind]; i++) {
        const uint32_t slot = span->slot[kind] + i;
        if (i % VALUES_AT_ONCE == 0)
            cuzk_qap_evaluate(job->source->qap, values, span->placement, kind, slot,
                              (uint32_t)cuzk_min(VALUES_AT_ONCE, span->slots[kind] - i));
        const cuzk_qap_values *own = &values[i % VALUES_AT_ONCE];
        const cuzk_fr l = span->placement ? cuzk_fr_add(weigh(own, &job->weights), own->folded) : own->folded;
        const cuzk_fr *const scalars[CUZK_QUERIES] = {&l, &own->of[CUZK_MATRIX_A], &own->of[CUZK_MATRIX_B]};
        for (cuzk_query query = 0; query < CUZK_QUERIES; query++) {
            const bool listed = cuzk_bitmap_get(job->source->circuit->density[query][kind].bitmap, slot);
            if (listed == cuzk_fr_is_zero(*scalars[query])) return density_fault(query, kind, slot, listed);
            if (listed) *next[query]++ = *scalars[query];
        }
    }
    return CUZK_OK;
}

static cuzk_status fill_span(void *context, size_t index) {
    const filling *job = context;
    CUZK_TRY(fill_slots(job, &job->batch->spans[index], CUZK_SLOTS_BIT));
    return fill_slots(job, &job->batch->spans[index], CUZK_SLOTS_WIDE);
}

/* Takes spans from the end, as many as fit and are in one group. */
static cuzk_status next_of_variables(const cuzk_workers *workers, cuzk_key_scalars *source, cuzk_batch *batch) {
    const cuzk_span *const end = source->spans + source->spans_left;
    const cuzk_span *first = end;
    CUZK_TRY(cuzk_qap_advance(workers, source->qap, end[-1].placement));
    for (size_t room = cuzk_batch_length(source->circuit); first > source->spans; first--) {
        if (cuzk_span_variables(first - 1) > room || !cuzk_qap_holds(source->qap, first[-1].placement)) break;
        room -= cuzk_span_variables(first - 1);
    }
    batch->spans = first;
    batch->span_count = (size_t)(end - first);
    source->spans_left -= batch->span_count;
    for (cuzk_query query = 0; query < CUZK_QUERIES; query++) {
        for (cuzk_slot_kind kind = 0; kind < CUZK_SLOT_KINDS; kind++) {
            const cuzk_list list = cuzk_list_of(query, kind);
            batch->parts[list].first = first->before[query][kind];
            batch->parts[list].start = batch->count;
            batch->parts[list].count = end->before[query][kind] - first->before[query][kind];
            batch->count += batch->parts[list].count;
        }
    }
    filling job = {source, batch, weights_over(&source->trapdoor, source->trapdoor.delta)};
    return cuzk_parallel(workers, batch->span_count, fill_span, &job);
}

/* Point i of H has tau^i (tau^n - 1) / delta. */
static cuzk_status fill_h(void *context, size_t task) {
    const filling *job = context;
    const cuzk_trapdoor *trapdoor = &job->source->trapdoor;
    const size_t length = task_length(job->source->circuit), first = task * length;
    const cuzk_fr vanishing =
        cuzk_fr_sub(cuzk_fr_pow(trapdoor->tau, (uint64_t)1 << job->source->circuit->log_domain), CUZK_FR_ONE);
    cuzk_fr *scalars = job->batch->scalars + first;
    scalars[0] = cuzk_fr_mul(cuzk_fr_mul(vanishing, job->weights.of[CUZK_MATRIX_C]),
                             cuzk_fr_pow(trapdoor->tau, job->batch->parts[CUZK_LIST_H].first + first));
    for (size_t i = 1, count = cuzk_min(length, job->batch->count - first); i < count; i++)
        blst_fr_mul(&scalars[i], &scalars[i - 1], &trapdoor->tau);
    return CUZK_OK;
}

static cuzk_status fill_derived_h(void *context, size_t task) {
    const filling *job = context;
    const size_t length = task_length(job->source->circuit), first = task * length;
    cuzk_derived_row_logarithms(&job->source->derived, job->batch->scalars + first,
                                job->batch->parts[CUZK_LIST_H].first + first,
                                cuzk_min(length, job->batch->count - first));
    return CUZK_OK;
}

cuzk_status cuzk_key_scalars_next(const cuzk_workers *workers, cuzk_key_scalars *source, cuzk_batch *batch) {
    *batch = (cuzk_batch){.scalars = batch->scalars};
    if (source->spans_left) return next_of_variables(workers, source, batch);
    const cuzk_circuit *circuit = source->circuit;
    batch->count = cuzk_min(cuzk_batch_length(circuit), cuzk_list_length(circuit, CUZK_LIST_H) - source->h_done);
    batch->parts[CUZK_LIST_H].first = source->h_done;
    batch->parts[CUZK_LIST_H].count = batch->count;
    source->h_done += batch->count;
    filling job = {source, batch, weights_over(&source->trapdoor, source->trapdoor.delta)};
    return cuzk_parallel(workers, cuzk_div_up(batch->count, task_length(circuit)),
                         circuit->offsets ? fill_derived_h : fill_h, &job);
}

cuzk_status cuzk_key_scalars_of_inputs(const cuzk_workers *workers, cuzk_key_scalars *source, cuzk_fr *scalars) {
    CUZK_TRY(cuzk_qap_advance(workers, source->qap, NULL));
    const cuzk_qap_values weights = weights_over(&source->trapdoor, source->trapdoor.gamma);
    for (uint32_t i = 0; i < source->circuit->inputs; i++) {
        cuzk_qap_values values;
        cuzk_qap_evaluate(source->qap, &values, NULL, CUZK_SLOTS_WIDE, i, 1);
        scalars[i] = weigh(&values, &weights);
        if (cuzk_fr_is_zero(scalars[i])) return density_fault(CUZK_QUERY_L, CUZK_SLOTS_WIDE, i, true);
    }
    return CUZK_OK;
}
