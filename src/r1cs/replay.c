/* Runs placements in parallel, each after those that it reads. */
#include "r1cs/replay.h"

#include "base/numbers.h"
#include "r1cs/refs.h"

#include <string.h>

/* A run of placements that read nothing of each other's. */
typedef struct {
    const cuzk_witness *witness;
    const cuzk_circuit *circuit;
    cuzk_replay_step *steps;
    uint32_t first;
} wave;

static cuzk_status replay_one(void *context, size_t index) {
    const wave *w = context;
    const uint32_t placement = w->first + (uint32_t)index;
    cuzk_replay_step *step = &w->steps[placement];
    step->fault = cuzk_replay_placement(w->witness, w->circuit, placement, &step->advice);
    return CUZK_OK;
}

static cuzk_status copy_one(void *context, size_t index) {
    const wave *w = context;
    const cuzk_placement *from = &w->circuit->placements[w->first - 1], *to = from + 1 + index;
    const cuzk_template *template = &w->circuit->templates[from->template_index];
    cuzk_fr *wides = w->witness->wides;
    uint64_t *bits = w->witness->bits;
    memcpy(wides + to->input, wides + from->input, template->inputs * sizeof *wides);
    memcpy(wides + to->wide, wides + from->wide, template->wides * sizeof *wides);
    memcpy(bits + to->bit / 64, bits + from->bit / 64, cuzk_bitmap_words(template->bits) * sizeof *bits);
    return CUZK_OK;
}

/* Whether a placement reads any slot of `since` or of those after it. */
static bool reads_since(const cuzk_circuit *circuit, const cuzk_placement *placement, const cuzk_placement *since) {
    for (uint32_t i = 0; i < circuit->templates[placement->template_index].outside; i++) {
        const cuzk_ref slot = circuit->outside[placement->outside + i];
        if (cuzk_ref_index(slot) >= (cuzk_ref_kind_of(slot) == CUZK_REF_BIT ? since->bit : since->wide)) return true;
    }
    return false;
}

cuzk_status cuzk_replay(const cuzk_workers *workers, const cuzk_witness *witness, const cuzk_circuit *circuit,
                        cuzk_replay_step *steps, uint32_t count) {
    witness->wides[0] = CUZK_FR_ONE;
    wave w = {witness, circuit, steps, 0};
    while (w.first < count) {
        uint32_t end = w.first + 1;
        while (end < count && !reads_since(circuit, &circuit->placements[end], &circuit->placements[w.first]))
            end++;
        CUZK_TRY(cuzk_parallel(workers, end - w.first, replay_one, &w));
        w.first = end;
    }
    return cuzk_parallel(workers, circuit->placement_count - count, copy_one, &w);
}
