/* The process's one progress bar. It shows only when standard error is a terminal, and only for work that lasts. */
#ifndef CUZK_CLI_KIT_BAR_H
#define CUZK_CLI_KIT_BAR_H

#include <stdint.h>

/* Call before anything is written to standard error. */
void cuzk_bar_prepare(void);

/* Replaces any bar that is showing. `label` is static. With no `steps` it shows only that time passes. */
void cuzk_bar_start(const char *label, uint64_t steps);

/* Any thread may call it. */
void cuzk_bar_step(void);

/* `measure` gives the steps' worth of work that is under way, from the bar's thread. Null ends that. */
void cuzk_bar_follow(double (*measure)(void *context), void *context);

void cuzk_bar_stop(void);

#endif
