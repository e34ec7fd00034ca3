/* The file in which a key is derived: a count of finished steps, and arrays of points as memory holds them. No step
 * writes to an array that it reads, so one that was cut short can be done again. */
#ifndef CUZK_GROTH16_DERIVE_WORK_FILE_H
#define CUZK_GROTH16_DERIVE_WORK_FILE_H

#include "groth16/derived_file.h"

/* In bytes: while there are steps to do, and once the arrays that only they need are cut off. */
typedef struct {
    uint64_t whole, trimmed;
} cuzk_work_lengths;

typedef struct {
    int fd;
    char *path;
    cuzk_work_lengths lengths;
    uint64_t steps_done;
    bool trimmed;
} cuzk_work_file;

uint64_t cuzk_work_file_bytes(uint64_t points);

/* Opens and locks it. One that is for another key, of another version or cut short starts afresh. Close it even if this
 * fails. */
cuzk_status cuzk_work_file_open(cuzk_work_file *file, const char *key_path, const cuzk_derived_header *key,
                                cuzk_work_lengths lengths);
void cuzk_work_file_close(cuzk_work_file *file, bool delete);

/* Threads may call these at once. */
cuzk_status cuzk_work_file_read(const cuzk_work_file *file, blst_p1_affine *points, uint64_t first, size_t count);
cuzk_status cuzk_work_file_write(const cuzk_work_file *file, const blst_p1_affine *points, uint64_t first,
                                 size_t count);

/* Counts a step, once what it wrote would survive a power cut. */
cuzk_status cuzk_work_file_commit(cuzk_work_file *file);

/* For after the last step. */
cuzk_status cuzk_work_file_trim(cuzk_work_file *file);

#endif
