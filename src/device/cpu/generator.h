/* Multiples of a group's generator: one addition from a table for each signed window. */
#ifndef CUZK_DEVICE_CPU_GENERATOR_H
#define CUZK_DEVICE_CPU_GENERATOR_H

#include "device/cpu/slices.h"

#include <stdatomic.h>

enum { CUZK_GENERATOR_TABLES = 4 };

/* Starts as zeros. Wider tables are built as the multiples asked for come to pay for them, and kept: at most 120 MiB
 * in G1 and twice that in G2. Any number of threads may share it. */
typedef struct {
    _Atomic(uint8_t *) tables[CUZK_GENERATOR_TABLES];
    atomic_bool claimed[CUZK_GENERATOR_TABLES];
    atomic_size_t demand;
} cuzk_generator_tables;

cuzk_status cuzk_generator_multiply(const cuzk_operation *operation, cuzk_generator_tables *tables, cuzk_group group,
                                    void *points, const cuzk_fr *scalars, size_t count);

/* Frees the tables and forgets the demand. No thread may be using them. */
void cuzk_generator_tables_clear(cuzk_generator_tables *tables, cuzk_group group);

#endif
