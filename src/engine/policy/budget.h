/* The one account of host memory. It only counts: the caller locks it, and allocates.
 *
 * The queue's share is set aside, so that a request never waits for a key and a key never for a request. Most of a
 * default share can be lent to a key that would else be read many times for each proof; fewer sealing requests then
 * fit. */
#ifndef CUZK_ENGINE_POLICY_BUDGET_H
#define CUZK_ENGINE_POLICY_BUDGET_H

#include "base/limits.h"
#include "engine/settings.h"

typedef enum {
    CUZK_USE_REQUESTS,
    CUZK_USE_WITNESSES,
    CUZK_USE_KEYS,
    CUZK_USE_CIRCUITS,
    CUZK_USE_WORKSPACE,
    CUZK_USES
} cuzk_use;

typedef struct {
    uint64_t total_bytes, queue_bytes, peak_bytes;
    uint64_t kept_bytes, lent_bytes; /* of the queue's share: what is never lent, and what keys have now */
    uint64_t used[CUZK_USES];
    unsigned max_jobs;
} cuzk_budget;

cuzk_status cuzk_budget_init(cuzk_budget *budget, const cuzk_engine_settings *settings, const cuzk_limits *limits);

uint64_t cuzk_budget_used(const cuzk_budget *budget);

/* What all uses but requests may take together; how much more they could borrow; and what they have left now. */
uint64_t cuzk_budget_capacity(const cuzk_budget *budget);
uint64_t cuzk_budget_lendable(const cuzk_budget *budget);
uint64_t cuzk_budget_available(const cuzk_budget *budget);

/* Charging always succeeds, so ask first. */
void cuzk_budget_charge(cuzk_budget *budget, cuzk_use use, uint64_t bytes);
void cuzk_budget_refund(cuzk_budget *budget, cuzk_use use, uint64_t bytes);

/* Makes `*charged`, which is what one holder has been charged so far, equal to `bytes`. */
void cuzk_budget_adjust(cuzk_budget *budget, cuzk_use use, uint64_t *charged, uint64_t bytes);

/* CUZK_ERR_MEMORY if a request is larger than its kind's whole part of the queue. */
cuzk_status cuzk_budget_can_ever_take(const cuzk_budget *budget, uint64_t bytes, int32_t kind);

/* Charges a request if its kind's part of the queue has room. Kind 0 is unknown. */
cuzk_status cuzk_budget_enqueue(cuzk_budget *budget, uint64_t bytes, int32_t kind);

/* Whether one more job may join those that are live, counted by kind. */
cuzk_status cuzk_budget_has_place(const cuzk_budget *budget, const unsigned live[CUZK_KINDS], cuzk_kind kind);

#endif
