/* Writes the first inputs of each fuzz target. */
#include "seeds.h"

#include "base/file.h"
#include "base/numbers.h"
#include "filecoin/encoding/base64.h"
#include "filecoin/request_file.h"
#include "filecoin/sample.h"
#include "groth16/params.h"

#include <endian.h>
#include <string.h>

/* Of a longer C1 output only the start is kept, which still has each form of opening. */
enum { MOST_BYTES = 200000, START_BYTES = 32000 };

FILE *begin_seed(const char *target, const char *name, const char *variant) {
    char path[128];
    must(cuzk_directory_make(target));
    snprintf(path, sizeof path, "%s/%s%s", target, name, variant);
    FILE *file = fopen(path, "wb");
    if (!file) must(CUZK_FAIL(CUZK_ERR_IO, "cannot write %s", path));
    return file;
}

void end_seed(FILE *file, cuzk_bytes last) {
    fwrite(last.data, 1, last.length, file);
    if (ferror(file) || fclose(file) != 0) must(CUZK_FAIL(CUZK_ERR_IO, "cannot write a seed"));
}

static void seed_c1_with(const char *name, const char *variant, const cuzk_request *request, cuzk_bytes json) {
    FILE *file = begin_seed("c1", name, variant);
    fwrite(&(c1_header){request->miner_id, request->sector_number}, sizeof(c1_header), 1, file);
    end_seed(file, json);
}

static void seed_c1(const char *name, const cuzk_request *request) {
    static const char key[] = "\"Phase1Out\":\"";
    const char *start = strstr((const char *)request->vanilla_proof.data, key) + strlen(key);
    const size_t characters = strcspn(start, "\"");
    static uint8_t json[MOST_BYTES];
    size_t length;
    must(cuzk_base64_decode(json, &length,
                            (cuzk_bytes){(const uint8_t *)start, characters > MOST_BYTES ? START_BYTES : characters}));
    seed_c1_with(name, "", request, (cuzk_bytes){json, length});
    if (characters <= MOST_BYTES) seed_c1_with(name, "-envelope", request, request->vanilla_proof);
}

static void seed_bincode(const char *name, const cuzk_request *request) {
    const cuzk_bytes proofs = {request->vanilla_proofs[0].data,
                               request->vanilla_proofs[0].length * request->vanilla_proof_count};
    if (proofs.length > MOST_BYTES) return;
    bincode_header header = {.kind = (uint8_t)request->proof_kind,
                             .registered_proof = (uint8_t)request->registered_proof,
                             .proof_count = (uint8_t)request->vanilla_proof_count};
    const bool snap = request->proof_kind == CUZK_KIND_SNAP;
    memcpy(header.randomness_or_comm_r_old, snap ? request->comm_r_old.data : request->randomness.data, 32);
    if (snap) {
        memcpy(header.comm_r_new, request->comm_r_new.data, 32);
        memcpy(header.comm_d_new, request->comm_d_new.data, 32);
    }
    FILE *file = begin_seed("bincode", name, "");
    fwrite(&header, sizeof header, 1, file);
    end_seed(file, proofs);
}

static void seed_from_sample(const char *name) {
    cuzk_circuit_id circuit;
    cuzk_owned_request sample;
    must(cuzk_circuit_parse(&circuit, name));
    must(cuzk_sample_make(&(cuzk_workers){0}, &sample, circuit, 1, circuit.kind == CUZK_KIND_WINDOW_POST ? 2 : 0));
    if (circuit.kind == CUZK_KIND_POREP)
        seed_c1(name, &sample.request);
    else
        seed_bincode(name, &sample.request);
    if (circuit.size == CUZK_SIZE_2K) {
        char path[128];
        snprintf(path, sizeof path, "request_file/%s", name);
        must(cuzk_directory_make("request_file"));
        must(cuzk_request_file_write(path, &sample.request));
    }
    cuzk_owned_request_free(&sample);
}

/* Every point is a generator. The first section ends the .vk. */
static void seed_key(const char *name, unsigned sections) {
    enum { POINTS = 2 };
    uint8_t g1[96], g2[192];
    blst_p1_serialize(g1, blst_p1_generator());
    blst_p2_serialize(g2, blst_p2_generator());
    FILE *file = begin_seed("key", name, "");
    for (const char *group = "112212"; *group; group++)
        fwrite(*group == '1' ? g1 : g2, *group == '1' ? sizeof g1 : sizeof g2, 1, file);
    for (unsigned section = 0; section < sections; section++) {
        fwrite(&(uint32_t){htobe32(POINTS)}, sizeof(uint32_t), 1, file);
        for (unsigned i = 0; i < POINTS; i++)
            fwrite(section == CUZK_SECTION_B_G2 ? g2 : g1, section == CUZK_SECTION_B_G2 ? sizeof g2 : sizeof g1, 1,
                   file);
    }
    end_seed(file, (cuzk_bytes){g1, 0});
}

static void seed_request_file(const char *name, const char *text) {
    end_seed(begin_seed("request_file", name, ""), (cuzk_bytes){(const uint8_t *)text, strlen(text)});
}

int main(void) {
    static const char *const circuits[] = {"porep-2k",   "porep-32g", "porep-64g", "snap-2k",   "snap-8m",
                                           "winning-2k", "wpost-2k",  "wpost-8m",  "wpost-32g", "wpost-64g"};
    for (size_t i = 0; i < CUZK_COUNT_OF(circuits); i++)
        seed_from_sample(circuits[i]);
    seed_key("vk", 1);
    seed_key("params", CUZK_SECTIONS);
    seed_request_file("c1", "{\"SectorNum\":1,\"Phase1Out\":\"e30=\",\"SectorSize\":2048,\"other\":[{},true]}");
    seed_request_file("spellings", "{\"request_id\":\"\\u00e9\",\"proof_kind\":3,\"priority\":-1,\"miner_id\":1.0e3,"
                                   "\"comm_r_old\":null,\"vanilla_proofs\":[\"-_8\"]}");
    seed_grpc();
    seed_lotus();
    seed_submissions();
    seed_snarkpack();
    return EXIT_SUCCESS;
}
