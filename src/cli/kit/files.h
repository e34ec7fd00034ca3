/* The files that commands read and write: requests, verifying keys and proofs. */
#ifndef CUZK_CLI_KIT_FILES_H
#define CUZK_CLI_KIT_FILES_H

#include "cli/kit/option.h"
#include "engine/keys/source.h"
#include "filecoin/request_file.h"
#include "filecoin/verify.h"

#include <limits.h>

typedef struct {
    char text[PATH_MAX];
} cuzk_path;

cuzk_status cuzk_path_format(cuzk_path *path, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Whether both paths lead to one regular file. */
bool cuzk_same_file(const char *left, const char *right);

/* FOLDER/NAME.proof, for a request file named NAME or NAME.json. */
cuzk_status cuzk_proof_path_in(cuzk_path *path, const char *folder, const char *request);

/* Finds out before the long work whether its result could be written to this file, and refuses a key's. */
cuzk_status cuzk_output_check(const char *path);

extern const cuzk_option cuzk_request_options[];    /* --miner-id and --sector-number */
extern const cuzk_option cuzk_proof_form_options[]; /* --partition-proofs */

/* What those options say. */
cuzk_request_overrides cuzk_request_option_values(void);

/* Reads a request file or a c1.json, with those options. */
cuzk_status cuzk_request_load(cuzk_owned_request *request, const char *path);

cuzk_status cuzk_vk_load(const cuzk_workers *workers, cuzk_vk **vk, const char *folder, cuzk_circuit_id circuit);

/* Writes a .vk under its production name. The same key may be there already; another is an error. */
cuzk_status cuzk_vk_keep(const cuzk_workers *workers, const cuzk_vk *vk, const char *folder, cuzk_circuit_id circuit);

#endif
