/* What the doctor measures, for the page that `--report` writes. */
#ifndef CUZK_CLI_DOCTOR_FACTS_H
#define CUZK_CLI_DOCTOR_FACTS_H

#include "cli/params/keys.h"
#include "cli/prover.h"

typedef struct {
    int ordinal;
    char name[96];
    uint64_t vram_bytes, free_vram_bytes;
    double bus_gigabytes_per_second; /* 0 if it was not measured */
} cuzk_card_facts;

enum { CUZK_FAILURE_BYTES = 1024 };

typedef enum { CUZK_SAMPLE_NOT_TRIED, CUZK_SAMPLE_PROVED, CUZK_SAMPLE_FAILED } cuzk_sample_result;

typedef struct {
    cuzk_key_state state;
    uint64_t bytes;
    cuzk_sample_result sample;
    bool verified_under_published_key;
    cuzk_timings timings;
    char failure[CUZK_FAILURE_BYTES]; /* of the key or of its sample; may name paths and addresses */
} cuzk_key_facts;

typedef struct {
    char driver[32]; /* its version; empty if there is none */
    cuzk_card_facts cards[CUZK_MAX_DEVICES];
    unsigned card_count;
    uint64_t budget_bytes; /* 0 if the settings allow none */
    cuzk_key_facts keys[CUZK_CIRCUITS];
    char troubles[512]; /* the checks that gave a warning or a problem, by name */
} cuzk_doctor_facts;

#endif
