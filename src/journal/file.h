/* The journal on disk: jobs.jsonl, whose first line has the format's version. Each later line is a job, which has one
 * when it is accepted and another when it ends. All of these may block for as long as the disk does. */
#ifndef CUZK_JOURNAL_FILE_H
#define CUZK_JOURNAL_FILE_H

#include "journal/entry.h"

/* Makes the folder, and keeps other daemons out of it until `*lock` is closed. CUZK_ERR_BUSY if one has it. */
cuzk_status cuzk_journal_folder_take(int *lock, const char *folder);
bool cuzk_journal_folder_is_taken(const char *folder);

/* Each job once, sorted. Lines that a crash tore are passed over, and counted. CUZK_ERR_NOT_FOUND if there is no file,
 * and CUZK_ERR_INPUT if it is not one that this version may change. Free `jobs` whatever the outcome. */
cuzk_status cuzk_journal_file_read(cuzk_entries *jobs, size_t *damaged_lines, const char *folder);

/* Both add what they wrote to `*bytes`. Appending needs a file that is whole. */
cuzk_status cuzk_journal_file_replace(uint64_t *bytes, const char *folder, const cuzk_entries *jobs);
cuzk_status cuzk_journal_file_append(uint64_t *bytes, const char *folder, const cuzk_entries *jobs);

#endif
