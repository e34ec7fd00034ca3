/* The layout of one set of keys, all of which are to fit. layout.c chooses the set. */
#ifndef CUZK_ENGINE_POLICY_ARRANGEMENT_H
#define CUZK_ENGINE_POLICY_ARRANGEMENT_H

#include "engine/policy/layout.h"

typedef struct {
    const cuzk_key_wish *at[CUZK_CIRCUITS]; /* in order of precedence */
    unsigned count;
} cuzk_key_set;

typedef struct {
    bool fits;
    bool lacks_vram; /* if it does not fit: VRAM, else RAM */
    uint64_t needed_bytes, possible_bytes;
    cuzk_mask rereading; /* by place in the set: keys that lack the RAM to read each list only once for a proof */
} cuzk_arrangement;

cuzk_arrangement cuzk_arrange(cuzk_layout *layout, const cuzk_machine *machine, const cuzk_key_set *set);

#endif
