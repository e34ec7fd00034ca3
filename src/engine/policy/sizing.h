/* What a machine would make of a set of circuits, for those who size one: the layout of a daemon that has been proving
 * them all for a while, with keys from files. */
#ifndef CUZK_ENGINE_POLICY_SIZING_H
#define CUZK_ENGINE_POLICY_SIZING_H

#include "engine/policy/layout.h"

/* One circuit, while it is being proved. Where the devices differ, figures are for the one that holds the least. */
typedef struct {
    bool fits;
    char reason[256]; /* why not */

    uint64_t vram_bytes, ram_bytes, disk_bytes; /* where the key's lists lie; these add up to them all */
    uint64_t workspace_bytes;                   /* the VRAM that it works in, its rows included */
    uint64_t bus_bytes_per_proof, disk_bytes_per_proof;
    bool rereads;        /* a proof reads part of the file more than once */
    uint64_t lent_bytes; /* by which the queue's share shrinks, to prevent that */
} cuzk_sizing;

/* Fills one of `sizings` for each of `sizes`, which are of different circuits. */
void cuzk_size_up(cuzk_sizing *sizings, const cuzk_machine *machine, const cuzk_key_size *sizes, unsigned count);

#endif
