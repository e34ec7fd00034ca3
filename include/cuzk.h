/* libcuzk proves and verifies Filecoin's PoRep, SnapDeals, WindowPoSt and WinningPoSt in the calling process.
 *
 * - Arguments go context, outputs, inputs, and a length follows its array. No input is kept after a call returns.
 * - A call that can fail returns null on success, and otherwise an error for the caller to free. Its outputs are then
 *   null, 0 or false. An error belongs to no thread, so runtimes that move between threads can use it.
 * - Threads may share a context. Proofs that are asked for at once are scheduled as in the daemon: WinningPoSt first.
 * - The library has threads of its own, so a context cannot be used in the child of a fork.
 * - It installs no signal handler, and writes nothing to standard error unless logging.level is set. */
#ifndef CUZK_H
#define CUZK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Of the library that is running, such as "1.2.3". */
const char *cuzk_version(void);

/* Later versions may add codes. */
typedef enum {
    CUZK_CODE_OK = 0,
    CUZK_CODE_INPUT = 1,       /* a request, an argument or a setting is wrong */
    CUZK_CODE_KEY = 2,         /* a key is missing, damaged or not the published one */
    CUZK_CODE_MEMORY = 3,      /* host or device memory, or the budget, is too small */
    CUZK_CODE_BUSY = 4,        /* the queue is full: try again when a proof has ended */
    CUZK_CODE_DEVICE = 5,      /* there is no GPU, or one failed; the context can be used again */
    CUZK_CODE_DEVICE_LOST = 6, /* no more can be proved until the process restarts */
    CUZK_CODE_OTHER = 7
} cuzk_code;

typedef struct cuzk_error cuzk_error;

/* All three take null, which is success. The text names the cause, and lasts until the error is freed. */
cuzk_code cuzk_error_code(const cuzk_error *error);
const char *cuzk_error_text(const cuzk_error *error);
void cuzk_error_free(cuzk_error *error);

/* Threads, devices, and the keys that have been loaded. It plans for all of the memory that its settings allow, so a
 * process should have one. */
typedef struct cuzk_context cuzk_context;

/* Each setting is "KEY=VALUE", with a key of the daemon's configuration, such as "srs.param_cache=/data/zk/params" or
 * "gpus.backend=cpu". No file is read and no device is opened until it is needed, so verifying needs no GPU. */
cuzk_error *cuzk_open(cuzk_context **context, const char *const *settings, size_t setting_count);

/* No other call may be using the context. It may be null. */
void cuzk_close(cuzk_context *context);

/* Opens the devices and loads the key of a circuit such as "winning-32g", which its first proof would otherwise do. */
cuzk_error *cuzk_preload(cuzk_context *context, const char *circuit);

/* A request is the protocol's cuzk.v1.SubmitProofRequest, in either of its standard forms. */
typedef enum { CUZK_REQUEST_PROTOBUF = 1, CUZK_REQUEST_JSON = 2 } cuzk_request_format;

/* Blocks until the proof is made and verified. The caller passes it to free(). It has 192 bytes for each partition,
 * except that of a non-interactive PoRep: that is their aggregate, unless the request sets partition_proofs. */
cuzk_error *cuzk_prove(cuzk_context *context, uint8_t **proof, size_t *proof_length, cuzk_request_format format,
                       const void *request, size_t request_length);

/* Checks a proof of a request as the chain would, with the .vk file and, for an aggregate, the SRS. A false proof is an
 * answer and no error: the call succeeds, and `*accepted` is false. */
cuzk_error *cuzk_verify(cuzk_context *context, bool *accepted, cuzk_request_format format, const void *request,
                        size_t request_length, const uint8_t *proof, size_t proof_length);

/* A sealed sector: the request for its PoRep, and its partitions' proofs. */
typedef struct {
    const void *request;
    size_t request_length;
    const uint8_t *proof;
    size_t proof_length;
} cuzk_sector;

/* The SnarkPack V2 aggregate of sectors of one seal type, in the order of the chain's message. It needs the .vk and the
 * SRS, but no GPU. It is verified, and an error names the first sector whose proof is bad, counting from 0. The caller
 * passes it to free(). */
cuzk_error *cuzk_aggregate(cuzk_context *context, uint8_t **aggregate, size_t *aggregate_length,
                           cuzk_request_format format, const cuzk_sector *sectors, size_t sector_count);

/* As cuzk_verify, for such an aggregate. The sectors' proofs are not read. */
cuzk_error *cuzk_verify_aggregate(cuzk_context *context, bool *accepted, cuzk_request_format format,
                                  const cuzk_sector *sectors, size_t sector_count, const uint8_t *aggregate,
                                  size_t aggregate_length);

#ifdef __cplusplus
}
#endif

#endif
