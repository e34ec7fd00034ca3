#include "groth16/qap.h"

#include "base/pages.h"
#include "groth16/columns.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_BLOCK_ROWS = 1 << 13, BLOCKS_IN_A_GROUP = 16 };

/* A task's rows, within one placement. */
typedef struct {
    const cuzk_placement *placement;
    uint32_t first, count;
} block;

struct cuzk_qap {
    const cuzk_circuit *circuit;
    cuzk_lagrange basis;
    const cuzk_derived_secrets *secrets;
    uint32_t group_rows, block_rows;
    cuzk_columns *columns; /* CUZK_MATRICES for each template */

    /* The group: placements from `first` up to `end`, and the Lagrange values of their rows. */
    uint32_t first, end;
    bool inputs_done;
    block *blocks;
    cuzk_fr *lagrange;
    cuzk_fold_weights *weights; /* of the same rows; null for a stock circuit */

    /* The inputs and the variables read from outside, as sorted slot refs, with what such rows have added so far. */
    cuzk_ref *shared;
    cuzk_qap_values *shared_values;
    size_t shared_count;
    pthread_mutex_t lock;
};

static cuzk_ref slot_ref(cuzk_slot_kind kind, uint32_t slot) {
    return cuzk_ref_make(kind == CUZK_SLOTS_BIT ? CUZK_REF_BIT : CUZK_REF_WIDE, slot);
}

static const cuzk_template *template_of(const cuzk_qap *qap, const cuzk_placement *placement) {
    return &qap->circuit->templates[placement->template_index];
}

/* The first shared variable that is not below `ref`. */
static size_t find_shared(const cuzk_qap *qap, cuzk_ref ref) {
    size_t low = 0;
    for (size_t high = qap->shared_count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (qap->shared[middle] < ref)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static inline void add_term(cuzk_fr *sum, const cuzk_fr *coefficients, uint32_t coefficient, const cuzk_fr *value) {
    if (coefficient == CUZK_COEFFICIENT_ONE) {
        blst_fr_add(sum, sum, value);
    } else if (coefficient == CUZK_COEFFICIENT_MINUS_ONE) {
        blst_fr_sub(sum, sum, value);
    } else {
        cuzk_fr product;
        blst_fr_mul(&product, &coefficients[coefficient], value);
        blst_fr_add(sum, sum, &product);
    }
}

static void add_values(cuzk_qap_values *sum, const cuzk_qap_values *more) {
    for (int matrix = 0; matrix < CUZK_MATRICES; matrix++)
        blst_fr_add(&sum->of[matrix], &sum->of[matrix], &more->of[matrix]);
    blst_fr_add(&sum->folded, &sum->folded, &more->folded);
}

/* `row` counts from the group's first. */
static inline void count_term(const cuzk_qap *qap, cuzk_qap_values *sums, int matrix, uint32_t coefficient,
                              size_t row) {
    add_term(&sums->of[matrix], qap->circuit->coefficients, coefficient, &qap->lagrange[row]);
    if (qap->weights) add_term(&sums->folded, qap->circuit->coefficients, coefficient, &qap->weights[row].of[matrix]);
}

/* Gives `count` rows of the domain their values, from the group's row `place` on, and returns the constant's share. */
static cuzk_fr weigh_rows(const cuzk_qap *qap, size_t place, uint32_t row, uint32_t count) {
    cuzk_lagrange_values(&qap->basis, qap->lagrange + place, row, count);
    if (!qap->weights) return CUZK_FR_ZERO;
    return cuzk_derived_fold_weights(qap->secrets, qap->weights + place, qap->lagrange + place, row, count);
}

static size_t start_in_group(const cuzk_qap *qap, const cuzk_placement *placement) {
    return placement->row - qap->circuit->placements[qap->first].row;
}

/* A block sums its terms of shared variables apart: the constant, then the template's inputs, then its outside. */
static size_t local_index(const cuzk_template *shape, cuzk_term term) {
    if (cuzk_ref_kind_of(term.variable) == CUZK_REF_ONE) return 0;
    return 1 + cuzk_ref_index(term.variable) +
           (cuzk_ref_kind_of(term.variable) == CUZK_REF_OUTSIDE ? shape->inputs : 0);
}

static cuzk_ref local_ref(const cuzk_qap *qap, const cuzk_placement *placement, uint32_t index) {
    const uint32_t inputs = template_of(qap, placement)->inputs;
    if (index > inputs) return qap->circuit->outside[placement->outside + index - 1 - inputs];
    return slot_ref(CUZK_SLOTS_WIDE, index ? placement->input + index - 1 : 0);
}

static cuzk_status evaluate_block(void *context, size_t index) {
    cuzk_qap *qap = context;
    const block own = qap->blocks[index];
    const cuzk_template *shape = template_of(qap, own.placement);
    const uint32_t locals = 1 + shape->inputs + shape->outside;
    cuzk_qap_values *sums = calloc(locals, sizeof *sums);
    if (!sums) return CUZK_OUT_OF_MEMORY();
    const size_t start = start_in_group(qap, own.placement);
    sums[0].folded = weigh_rows(qap, start + own.first, own.placement->row + own.first, own.count);
    for (int matrix = 0; matrix < CUZK_MATRICES; matrix++) {
        const cuzk_matrix rows = shape->matrices[matrix];
        uint32_t row = own.first;
        for (uint32_t i = rows.row_start[row], end = rows.row_start[row + own.count]; i < end; i++) {
            const cuzk_term term = rows.terms[i];
            if (cuzk_term_is_own(term)) continue;
            while (rows.row_start[row + 1] <= i)
                row++;
            count_term(qap, &sums[local_index(shape, term)], matrix, term.coefficient, start + row);
        }
    }
    static const cuzk_qap_values nothing;
    for (uint32_t i = 0; i < locals; i++) {
        if (memcmp(&sums[i], &nothing, sizeof nothing) == 0) continue;
        cuzk_qap_values *total = &qap->shared_values[find_shared(qap, local_ref(qap, own.placement, i))];
        pthread_mutex_lock(&qap->lock);
        add_values(total, &sums[i]);
        pthread_mutex_unlock(&qap->lock);
    }
    free(sums);
    return CUZK_OK;
}

static cuzk_status take_group(const cuzk_workers *workers, cuzk_qap *qap) {
    qap->end = qap->first;
    size_t blocks = 0;
    for (uint64_t rows = 0; qap->first > 0; qap->first--) {
        const cuzk_placement *placement = &qap->circuit->placements[qap->first - 1];
        const uint32_t count = template_of(qap, placement)->rows;
        rows += count;
        if (rows > qap->group_rows && qap->first < qap->end) break;
        for (uint32_t row = 0; row < count; row += qap->block_rows)
            qap->blocks[blocks++] = (block){placement, row, (uint32_t)cuzk_min(qap->block_rows, count - row)};
    }
    return cuzk_parallel(workers, blocks, evaluate_block, qap);
}

/* The last rows give each input a term in A. */
static void add_input_rows(cuzk_qap *qap) {
    const cuzk_circuit *circuit = qap->circuit;
    weigh_rows(qap, 0, circuit->rows - circuit->inputs, circuit->inputs);
    cuzk_qap_values *values = &qap->shared_values[find_shared(qap, slot_ref(CUZK_SLOTS_WIDE, 0))];
    for (uint32_t i = 0; i < circuit->inputs; i++)
        count_term(qap, &values[i], CUZK_MATRIX_A, CUZK_COEFFICIENT_ONE, i);
    qap->end = 0;
    qap->inputs_done = true;
}

bool cuzk_qap_holds(const cuzk_qap *qap, const cuzk_placement *placement) {
    if (!placement) return qap->inputs_done;
    const size_t index = (size_t)(placement - qap->circuit->placements);
    return qap->first <= index && index < qap->end;
}

cuzk_status cuzk_qap_advance(const cuzk_workers *workers, cuzk_qap *qap, const cuzk_placement *placement) {
    while (qap->first > 0 && !cuzk_qap_holds(qap, placement))
        CUZK_TRY(take_group(workers, qap));
    if (!placement && !qap->inputs_done) add_input_rows(qap);
    return CUZK_OK;
}

static void sum_columns(const cuzk_qap *qap, cuzk_qap_values *values, const cuzk_placement *placement, uint32_t first,
                        uint32_t count) {
    const size_t start = start_in_group(qap, placement);
    for (int matrix = 0; matrix < CUZK_MATRICES; matrix++) {
        const cuzk_columns columns = qap->columns[(size_t)placement->template_index * CUZK_MATRICES + matrix];
        for (uint32_t i = 0; i < count; i++) {
            const cuzk_column_entry *end = columns.entries + columns.start[first + i + 1];
            for (const cuzk_column_entry *entry = columns.entries + columns.start[first + i]; entry < end; entry++)
                count_term(qap, &values[i], matrix, entry->coefficient, start + entry->row);
        }
    }
}

void cuzk_qap_evaluate(const cuzk_qap *qap, cuzk_qap_values *values, const cuzk_placement *placement,
                       cuzk_slot_kind kind, uint32_t slot, uint32_t count) {
    memset(values, 0, count * sizeof *values);
    const cuzk_ref first = slot_ref(kind, slot);
    for (size_t i = find_shared(qap, first); i < qap->shared_count && qap->shared[i] < first + count; i++)
        values[qap->shared[i] - first] = qap->shared_values[i];
    if (!placement) return;
    const uint32_t column =
        kind == CUZK_SLOTS_BIT ? slot - placement->bit : template_of(qap, placement)->bits + slot - placement->wide;
    sum_columns(qap, values, placement, column, count);
}

static int compare_refs(const void *left, const void *right) {
    const cuzk_ref a = *(const cuzk_ref *)left, b = *(const cuzk_ref *)right;
    return (a > b) - (a < b);
}

static cuzk_status list_shared(cuzk_qap *qap) {
    const cuzk_circuit *circuit = qap->circuit;
    const size_t count = (size_t)circuit->inputs + circuit->outside_count;
    qap->shared = malloc(count * sizeof *qap->shared);
    qap->shared_values = calloc(count, sizeof *qap->shared_values);
    if (!qap->shared || !qap->shared_values) return CUZK_OUT_OF_MEMORY();
    for (uint32_t i = 0; i < count; i++)
        qap->shared[i] = i < circuit->inputs ? slot_ref(CUZK_SLOTS_WIDE, i) : circuit->outside[i - circuit->inputs];
    qsort(qap->shared, count, sizeof *qap->shared, compare_refs);
    for (size_t i = 0; i < count; i++)
        if (i == 0 || qap->shared[i] != qap->shared[i - 1]) qap->shared[qap->shared_count++] = qap->shared[i];
    return CUZK_OK;
}

static cuzk_status transpose(void *context, size_t index) {
    cuzk_qap *qap = context;
    return cuzk_columns_new(&qap->columns[index], &qap->circuit->templates[index / CUZK_MATRICES],
                            (int)(index % CUZK_MATRICES));
}

static size_t lagrange_bytes(const cuzk_circuit *circuit, uint32_t group_rows) {
    uint64_t rows = cuzk_max(group_rows, circuit->inputs);
    for (uint32_t i = 0; i < circuit->template_count; i++)
        rows = cuzk_max(rows, circuit->templates[i].rows);
    return rows * sizeof(cuzk_fr);
}

static size_t weights_bytes(const cuzk_circuit *circuit, uint32_t group_rows) {
    return circuit->offsets ? CUZK_MATRICES * lagrange_bytes(circuit, group_rows) : 0;
}

uint64_t cuzk_qap_bytes(const cuzk_circuit *circuit, uint32_t group_rows) {
    uint64_t bytes = lagrange_bytes(circuit, group_rows) + weights_bytes(circuit, group_rows);
    for (uint32_t i = 0; i < circuit->template_count; i++)
        for (int matrix = 0; matrix < CUZK_MATRICES; matrix++)
            bytes += cuzk_columns_bytes(&circuit->templates[i], matrix);
    return bytes + ((uint64_t)circuit->inputs + circuit->outside_count) * (sizeof(cuzk_ref) + sizeof(cuzk_qap_values));
}

cuzk_status cuzk_qap_new(const cuzk_workers *workers, cuzk_qap **out, const cuzk_circuit *circuit, cuzk_fr tau,
                         const cuzk_derived_secrets *secrets, uint32_t group_rows, bool inputs_only) {
    cuzk_qap *qap = malloc(sizeof *qap);
    if (!qap) return CUZK_OUT_OF_MEMORY();
    const size_t matrices = (size_t)circuit->template_count * CUZK_MATRICES;
    const uint32_t block_rows = (uint32_t)cuzk_min(cuzk_div_up(group_rows, BLOCKS_IN_A_GROUP), MOST_BLOCK_ROWS);
    *qap = (cuzk_qap){
        .circuit = circuit,
        .basis = cuzk_lagrange_at(tau, circuit->log_domain),
        .secrets = secrets,
        .group_rows = group_rows,
        .block_rows = block_rows,
        .columns = calloc(matrices + 1, sizeof *qap->columns),
        .first = circuit->placement_count,
        .blocks = calloc(circuit->rows / block_rows + circuit->placement_count + 1, sizeof *qap->blocks),
        .lagrange = cuzk_pages_alloc(lagrange_bytes(circuit, group_rows)),
        .weights = secrets ? cuzk_pages_alloc(weights_bytes(circuit, group_rows)) : NULL,
    };
    pthread_mutex_init(&qap->lock, NULL);
    const bool allocated = qap->columns && qap->blocks && qap->lagrange && (qap->weights || !secrets);
    cuzk_status status = allocated ? list_shared(qap) : CUZK_OUT_OF_MEMORY();
    if (status == CUZK_OK && !inputs_only) status = cuzk_parallel(workers, matrices, transpose, qap);
    if (status == CUZK_OK)
        *out = qap;
    else
        cuzk_qap_free(qap);
    return status;
}

void cuzk_qap_free(cuzk_qap *qap) {
    if (!qap) return;
    for (size_t i = 0; qap->columns && i < (size_t)qap->circuit->template_count * CUZK_MATRICES; i++)
        cuzk_columns_free(&qap->columns[i]);
    cuzk_pages_free(qap->lagrange, lagrange_bytes(qap->circuit, qap->group_rows));
    cuzk_pages_free(qap->weights, weights_bytes(qap->circuit, qap->group_rows));
    pthread_mutex_destroy(&qap->lock);
    free(qap->columns);
    free(qap->blocks);
    free(qap->shared);
    free(qap->shared_values);
    free(qap);
}
