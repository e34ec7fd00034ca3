/* The lines of damocles' protocol: a task in, and its answer out. */
#ifndef CUZK_DAMOCLES_TASK_H
#define CUZK_DAMOCLES_TASK_H

#include "filecoin/circuit_id.h"
#include "filecoin/owned_request.h"

typedef struct {
    cuzk_kind kind; /* PoRep or Snap */
    uint64_t id;
    bool has_id;
    cuzk_owned_request owned;
} cuzk_damocles_task;

/* Takes a task that is zero but for its kind. Even a line that fails may give an id; free `owned` either way. */
cuzk_status cuzk_damocles_task_read(cuzk_damocles_task *task, cuzk_bytes line);

/* One line, without its end, for the caller to free. A null `error` means that there is a proof. */
cuzk_status cuzk_damocles_answer(char **line, const cuzk_damocles_task *task, cuzk_bytes proof, const char *error);

#endif
