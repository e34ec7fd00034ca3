/* A request that a test can damage, and the ways to try it. */
#ifndef CUZK_TESTS_FILECOIN_FIXTURE_H
#define CUZK_TESTS_FILECOIN_FIXTURE_H

#include "support/check.h"

#include "base/numbers.h"
#include "filecoin/claim_private.h"
#include "filecoin/request_file.h"
#include "filecoin/sample.h"

#include <string.h>
#include <yajl/yajl_tree.h>

/* Two threads, between the group's set-up and tear-down. */
extern cuzk_workers workers;
int fixture_start(void **state);
int fixture_stop(void **state);

/* The request under test. What the calls below return lasts until it is next replaced. */
extern cuzk_owned_request subject;

cuzk_request *load_path(const char *path, const cuzk_request_overrides *overrides);
cuzk_request *load(const char *name); /* from tests/data/requests */
cuzk_request *load_sample(const char *circuit, uint64_t seed, uint64_t sectors);

/* Makes `bytes` a copy of this length, cut or padded with zeros, and returns it for writing. */
uint8_t *resize(cuzk_bytes *bytes, size_t length);

/* Makes vanilla_proofs a list of this length, cut or padded with its last, and returns it for writing. */
cuzk_bytes *resize_proofs(size_t count);
uint8_t *edit_proof(size_t index);

/* The inner JSON of vanilla_proof. */
char *c1_text(void);
void set_c1_text(const char *text, size_t length);

/* A copy with the first `old` after the first `anchor` replaced. */
char *replaced(const char *text, const char *anchor, const char *old, const char *replacement);

cuzk_bytes text_bytes(const char *text);
char *file_text(const char *path);
yajl_val parse_json(const char *text);
yajl_val member(yajl_val object, const char *key);
void hex_to_bytes(uint8_t *bytes, const char *hex, size_t count);

/* Leaves the claim in `claim`. */
extern cuzk_claim *claim;
cuzk_status decode(void);

/* Decodes, and fills every partition's witness. One that is filled must satisfy all rows and have the claim's inputs.
 */
cuzk_status decode_and_witness(void);

void assert_same_request(const cuzk_request *a, const cuzk_request *b);

#define assert_refused(text) assert_fails(decode(), CUZK_ERR_INPUT, text)

#endif
