/* Chooses the keys that are to be held, in order of precedence. */
#include "base/units.h"
#include "engine/policy/arrangement.h"
#include "groth16/vk.h"

enum { WITNESS_ALIGNMENT = 4096 };

cuzk_key_size cuzk_key_size_of(cuzk_circuit_id id, const cuzk_circuit *circuit, cuzk_backend backend,
                               bool batch_affine) {
    const unsigned partitions = cuzk_circuit_describe(id)->partitions;
    const cuzk_key_shape shape = cuzk_key_shape_of(circuit);
    return (cuzk_key_size){
        .id = id,
        .needs = cuzk_needs_of(&shape, partitions, backend, batch_affine),
        .circuit_bytes = cuzk_circuit_bytes(circuit) + cuzk_vk_file_bytes(circuit->inputs),
        .block_bytes = partitions * cuzk_round_up(cuzk_witness_bytes(circuit), WITNESS_ALIGNMENT),
    };
}

/* A GPU's step over all of a job's partitions reads H and the other lists side by side. */
uint64_t cuzk_step_ram_bytes(const cuzk_machine *machine, const cuzk_key_wish *wish) {
    const cuzk_needs *needs = &wish->size->needs;
    const unsigned streams = machine->backend != CUZK_BACKEND_CPU && needs->reads[CUZK_LIST_H] > 1 ? 2 : 1;
    return machine->device_count *
           (needs->workspace_ram_bytes + (wish->from_seed ? 0 : streams * needs->stream_ram_bytes));
}

static void insert(cuzk_key_set *set, const cuzk_key_wish *wish) {
    unsigned at = set->count++;
    for (; at; at--) {
        const cuzk_key_wish *before = set->at[at - 1];
        if (before->use < wish->use || (before->use == wish->use && before->rank <= wish->rank)) break;
        set->at[at] = before;
    }
    set->at[at] = wish;
}

/* A key that no job could use yet is not worth making another read a list many times. */
static bool can_wait(const cuzk_key_set *earlier, const cuzk_key_wish *wish) {
    if (wish->use > CUZK_KEY_AWAITED) return true;
    if (wish->use < CUZK_KEY_AWAITED || !cuzk_is_sealing(wish->size->id.kind)) return false;
    for (unsigned i = 0; i < earlier->count; i++)
        if (cuzk_is_sealing(earlier->at[i]->size->id.kind)) return true;
    return false;
}

/* Jobs that have been admitted keep their circuit and their witnesses, even while their key has no place. */
static cuzk_arrangement arrange_part(cuzk_layout *layout, const cuzk_machine *machine, const cuzk_key_set *all,
                                     const cuzk_key_set *part) {
    cuzk_machine rest = *machine;
    for (unsigned i = 0, in_part = 0; i < all->count; i++) {
        const cuzk_key_wish *wish = all->at[i];
        if (in_part < part->count && part->at[in_part] == wish)
            in_part++;
        else if (wish->use == CUZK_KEY_AT_WORK)
            rest.ram_bytes =
                cuzk_less(rest.ram_bytes, wish->size->circuit_bytes + wish->least_blocks * wish->size->block_bytes);
    }
    return cuzk_arrange(layout, &rest, part);
}

void cuzk_lay_out(cuzk_layout *layout, const cuzk_machine *machine, const cuzk_key_wish *wishes, unsigned count) {
    cuzk_key_set all = {.count = 0}, chosen = {.count = 0};
    for (unsigned i = 0; i < count; i++)
        insert(&all, &wishes[i]);
    const cuzk_arrangement of_all = cuzk_arrange(layout, machine, &all);
    if (of_all.fits && !of_all.rereading) return;
    for (unsigned i = 0; i < count; i++) {
        cuzk_key_set trial = chosen;
        trial.at[trial.count++] = all.at[i];
        const cuzk_arrangement tried = arrange_part(layout, machine, &all, &trial);
        const bool others_reread = tried.rereading & (CUZK_MASK(chosen.count) - 1);
        if (tried.fits && !(others_reread && can_wait(&chosen, all.at[i]))) chosen = trial;
    }
    arrange_part(layout, machine, &all, &chosen);
}

cuzk_status cuzk_layout_check(const cuzk_machine *machine, const cuzk_key_wish *wishes, unsigned count,
                              unsigned which) {
    cuzk_layout layout;
    cuzk_key_wish least[CUZK_CIRCUITS];
    cuzk_key_set set = {.count = 0};
    for (unsigned i = 0; i < count; i++) {
        least[i] = wishes[i];
        least[i].least_blocks = 1;
        if (i == which || wishes[i].use != CUZK_KEY_RESIDENT) continue;
        least[i].unmade = 0;
        set.at[set.count++] = &least[i];
        if (!cuzk_arrange(&layout, machine, &set).fits) set.count--;
    }
    set.at[set.count++] = &least[which];
    const cuzk_arrangement alone = cuzk_arrange(&layout, machine, &set);
    if (alone.fits) return CUZK_OK;
    const char *name = cuzk_circuit_describe(wishes[which].size->id)->name;
    const cuzk_size_text needed = cuzk_format_size(alone.needed_bytes),
                         possible = cuzk_format_size(alone.possible_bytes);
    if (alone.lacks_vram)
        return CUZK_FAIL(CUZK_ERR_MEMORY, "%s needs %s of VRAM, but only %s is left for it", name, needed.text,
                         possible.text);
    return CUZK_FAIL(CUZK_ERR_MEMORY, "%s needs %s of memory, but the budget has only %s for it", name, needed.text,
                     possible.text);
}
