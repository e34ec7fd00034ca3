/* The log's way out in a long-lived process: a bounded queue, and the one thread that may wait for the reader. */
#ifndef CUZK_BASE_LOG_QUEUE_H
#define CUZK_BASE_LOG_QUEUE_H

#include "base/log.h"

/* Makes the line that tells of lost lines. The queue frees it. Null when out of memory. */
typedef char *(*cuzk_loss_line_fn)(uint64_t lost_lines);

/* Once in a process. The thread lasts until the process ends. */
cuzk_status cuzk_log_queue_start(int file, cuzk_loss_line_fn loss_line);

/* Copies whole lines into the queue, or drops them if it is too full for their level. */
void cuzk_log_queue_add(cuzk_log_level level, const char *text, size_t length);

#endif
