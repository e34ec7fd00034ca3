/* forge_proofs KEYS REQUEST... writes a forgeable .vk into the folder KEYS, and NAME.proof beside each NAME.json: its
 * partitions' proofs under that key. Tests of aggregates need more proofs than they have time to make honestly. */
#include "base/file.h"
#include "engine/keys/source.h"
#include "filecoin/claim.h"
#include "filecoin/request_file.h"
#include "support/check.h"
#include "support/forgery.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

static cuzk_vk *vk;

static void forge_sector(const char *keys, const char *request_path) {
    cuzk_owned_request owned;
    cuzk_claim *claim = NULL;
    assert_ok(cuzk_request_file_read(&owned, request_path, NULL));
    assert_ok(cuzk_claim_decode(&(cuzk_workers){0}, &claim, &owned.request));
    uint8_t proofs[CUZK_MAX_CLAIM_PARTITIONS][CUZK_PROOF_BYTES];
    forge_claim(proofs[0], &vk, claim);
    const cuzk_key_file_path vk_path = cuzk_key_path_in(keys, cuzk_claim_circuit(claim), "vk");
    if (access(vk_path.text, F_OK) != 0) assert_ok(cuzk_vk_write(vk, vk_path.text));

    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s.proof", (int)(strlen(request_path) - strlen(".json")), request_path);
    assert_ok(cuzk_file_replace(path, proofs, cuzk_claim_partitions(claim) * sizeof *proofs));
    cuzk_claim_free(claim);
    cuzk_owned_request_free(&owned);
}

int main(int argc, char **argv) {
    assert_true(argc > 2);
    assert_ok(cuzk_directory_make(argv[1]));
    for (int i = 2; i < argc; i++)
        forge_sector(argv[1], argv[i]);
    cuzk_vk_free(vk);
    return 0;
}
