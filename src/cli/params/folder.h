/* The folder of keys: what is wrong with it, and where else keys lie. */
#ifndef CUZK_CLI_PARAMS_FOLDER_H
#define CUZK_CLI_PARAMS_FOLDER_H

#include "cli/kit/files.h"

/* CUZK_ERR_NOT_FOUND if it does not exist, and CUZK_ERR_IO if this user cannot look into it. */
cuzk_status cuzk_key_folder_check(const char *folder);

/* Where Lotus and Curio keep their keys, if that has any and is not `folder`. Else null. */
const char *cuzk_key_folder_elsewhere(const char *folder);

/* "--params FOLDER", quoted so that it can be pasted into a shell. */
typedef struct {
    char text[4 * PATH_MAX + 16];
} cuzk_folder_option;

cuzk_folder_option cuzk_folder_option_for(const char *folder);

#endif
