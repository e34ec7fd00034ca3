/* Programs that are built and installed in the same folder as this one. What needs libcurl is in those, so that the
 * daemon starts without it. cmake/siblings.cmake makes one. */
#ifndef CUZK_CLI_KIT_SIBLING_H
#define CUZK_CLI_KIT_SIBLING_H

#include "cli/kit/command.h"
#include "cli/kit/files.h"

/* `name` is such as "cuzk-fetch". Links to this program are followed, and PATH plays no part. CUZK_ERR_NOT_FOUND if it
 * is absent or cannot be run. */
cuzk_status cuzk_sibling_find(cuzk_path *path, const char *name);

/* Adds what a sibling's command prints to standard output. A sibling that is not installed adds nothing. */
cuzk_status cuzk_sibling_print(const char *name, const char *command);

/* Calls `put` for each listed command of this program, and has each sibling do the same by its command `part`. */
cuzk_status cuzk_sibling_describe_all(void (*put)(const cuzk_command *), const char *part);

#endif
