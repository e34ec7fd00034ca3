/* Runs placements in parallel, each after those that it reads. */
#include "r1cs/replay.h"

#include "base/numbers.h"
#include "crypto/hashers.h"
#include "r1cs/refs.h"

#include <string.h>

#ifdef __x86_64__
#include <emmintrin.h>
#endif

/* A run of placements that read nothing of each other's. */
typedef struct {
    const cuzk_witness *witness;
    const cuzk_circuit *circuit;
    cuzk_replay_step *steps;
    uint32_t first, end;
    unsigned per_task;
} wave;

static cuzk_status replay_some(void *context, size_t task) {
    const wave *w = context;
    const uint32_t first = w->first + (uint32_t)task * w->per_task;
    cuzk_replay_together(w->witness, w->circuit, first, w->steps + first, cuzk_min(w->per_task, w->end - first));
    return CUZK_OK;
}

/* Padding can be gigabytes. memcpy sees only one placement of it, too little to choose streaming stores. */
static void copy_past_cache(cuzk_fr *to, const cuzk_fr *from, size_t count) {
#ifdef __x86_64__
    if ((uintptr_t)to % sizeof(__m128i) == 0) {
        for (size_t i = 0; i < count * (sizeof *to / sizeof(__m128i)); i++)
            _mm_stream_si128((__m128i *)to + i, _mm_loadu_si128((const __m128i *)from + i));
        _mm_sfence();
        return;
    }
#endif
    memcpy(to, from, count * sizeof *to);
}

static cuzk_status copy_one(void *context, size_t index) {
    const wave *w = context;
    const cuzk_placement *from = &w->circuit->placements[w->first - 1], *to = from + 1 + index;
    const cuzk_template *template = &w->circuit->templates[from->template_index];
    cuzk_fr *wides = w->witness->wides;
    uint64_t *bits = w->witness->bits;
    memcpy(wides + to->input, wides + from->input, template->inputs * sizeof *wides);
    copy_past_cache(wides + to->wide, wides + from->wide, template->wides);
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

/* Enough to fill the hasher's lanes, but no more than a thread's share. */
static unsigned placements_per_task(const cuzk_workers *workers, uint32_t placements) {
    return cuzk_min(CUZK_HASHER_LANES, cuzk_div_up(placements, cuzk_workers_count(workers)));
}

cuzk_status cuzk_replay(const cuzk_workers *workers, const cuzk_witness *witness, const cuzk_circuit *circuit,
                        cuzk_replay_step *steps, uint32_t count) {
    witness->wides[0] = CUZK_FR_ONE;
    wave w = {.witness = witness, .circuit = circuit, .steps = steps};
    for (; w.first < count; w.first = w.end) {
        w.end = w.first + 1;
        while (w.end < count && !reads_since(circuit, &circuit->placements[w.end], &circuit->placements[w.first]))
            w.end++;
        w.per_task = placements_per_task(workers, w.end - w.first);
        CUZK_TRY(cuzk_parallel(workers, cuzk_div_up(w.end - w.first, w.per_task), replay_some, &w));
    }
    return cuzk_parallel(workers, circuit->placement_count - count, copy_one, &w);
}
