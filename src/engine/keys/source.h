/* Where keys come from: checked files, or a seed. These calls need no lock, and may hang, so none
 * reads a file on the engine's pool. The settings are an
 * engine's own, with their workload filled in. */
#ifndef CUZK_ENGINE_KEYS_SOURCE_H
#define CUZK_ENGINE_KEYS_SOURCE_H

#include "engine/settings.h"
#include "groth16/derived_file.h"

#include <linux/limits.h>
#include <string.h>
#include <time.h>

typedef struct {
    char text[PATH_MAX + 256]; /* a longer one is cut, and is then still too long for the system */
} cuzk_key_file_path;

#define CUZK_DERIVED_EXTENSION "derived"

/* `extension` is "params", "vk" or that. */
cuzk_key_file_path cuzk_key_path_in(const char *folder, cuzk_circuit_id id, const char *extension);

static inline bool cuzk_vk_is_published(const cuzk_vk *vk, const cuzk_circuit_info *circuit) {
    return strcmp(vk->digest.hex, circuit->vk.digest) == 0;
}

/* What changes when a file is written to, replaced or given other permissions. All zero if it is absent. */
typedef struct {
    uint64_t inode, bytes;
    struct timespec changed;
} cuzk_file_stamp;

cuzk_file_stamp cuzk_file_stamp_of(const char *path);

static inline bool cuzk_same_stamp(const cuzk_file_stamp *a, const cuzk_file_stamp *b) {
    return a->inode == b->inode && a->bytes == b->bytes && a->changed.tv_sec == b->changed.tv_sec &&
           a->changed.tv_nsec == b->changed.tv_nsec;
}

typedef struct {
    bool listed; /* the folder has the name of its .params file, if only as a broken link */
    cuzk_file_stamp params, vk;
    cuzk_file_stamp derived; /* as if absent, unless it is whole and of this version */
} cuzk_key_files;

/* CUZK_ERR_KEY, with the cause, if the folder cannot be read or holds no key. `files` is filled even then. */
cuzk_status cuzk_key_folder_survey(cuzk_key_files files[CUZK_CIRCUITS], const char *folder);

/* Quick. CUZK_ERR_KEY, with the path, if one of the two files is absent. A key from a seed has 0 bytes. */
cuzk_status cuzk_key_find(const cuzk_engine_settings *settings, uint64_t *file_bytes, cuzk_circuit_id id);

/* Reads the .vk, and checks that it may be used and that the .params file starts with it. Null for a seed. */
cuzk_status cuzk_key_read_vk(const cuzk_engine_settings *settings, const cuzk_workers *workers, cuzk_vk **vk,
                             cuzk_circuit_id id);

/* Quick. Checks the .params file's counts against the circuit. */
cuzk_status cuzk_key_match(const cuzk_engine_settings *settings, cuzk_circuit_id id, const cuzk_circuit *circuit,
                           const cuzk_vk *vk);

bool cuzk_key_is_published(const cuzk_engine_settings *settings, cuzk_circuit_id id, const cuzk_vk *vk);

typedef struct {
    cuzk_circuit_id id;
    const cuzk_circuit *circuit;
    const cuzk_vk *vk;           /* what cuzk_key_read_vk gave */
    const cuzk_derived *derived; /* the file of a circuit in its derived form; else null */
    cuzk_device *device;
    cuzk_progress progress; /* of hashing a published key whose digest is not remembered */
} cuzk_key_opening;

/* An image with no room: of the checked file, or an empty one for a seed. */
cuzk_status cuzk_key_open_image(const cuzk_engine_settings *settings, const cuzk_workers *workers, cuzk_image **image,
                                const cuzk_key_opening *opening);

#endif
