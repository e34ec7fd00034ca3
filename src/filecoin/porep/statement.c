#include "filecoin/porep/statement.h"

#include "base/numbers.h"
#include "filecoin/porep/graph.h"

#include <endian.h>
#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <stdio.h>
#include <string.h>

enum {
    SYNTHETIC_CHALLENGES = 1 << 18,
    /* After its parents, a challenged node is input again for its labels, its replica leaf and its column. */
    NODE_REPEATS = 3,
};

cuzk_seal_name cuzk_seal_type_name(cuzk_size size, cuzk_seal_variant variant) {
    static const char *const endings[CUZK_SEAL_VARIANTS] = {"V1", "V1_1", "V1_1_Feat_SyntheticPoRep",
                                                            "V1_2_Feat_NonInteractivePoRep"};
    cuzk_seal_name name;
    snprintf(name.text, sizeof name.text, "StackedDrg%s%s", cuzk_size_name(size), endings[variant]);
    return name;
}

static void write_porep_id(uint8_t porep_id[32], const cuzk_porep_statement *statement) {
    const uint64_t words[4] = {htole64(statement->porep_id)};
    memcpy(porep_id, words, sizeof words);
}

cuzk_fr cuzk_porep_replica_id(const cuzk_porep_statement *statement) {
    struct {
        uint8_t prover_id[32];
        uint64_t sector_number;
        uint8_t ticket[32], comm_d[32], porep_id[32];
    } message = {.sector_number = htobe64(statement->sector_number)};
    uint8_t *leb128 = message.prover_id;
    for (uint64_t rest = statement->miner_id; rest; rest >>= 7)
        *leb128++ = (uint8_t)(rest > 0x7f ? rest | 0x80 : rest);
    memcpy(message.ticket, statement->ticket, 32);
    cuzk_fr_to_bytes(message.comm_d, statement->comm_d);
    write_porep_id(message.porep_id, statement);
    uint8_t digest[32];
    blst_sha256(digest, (const uint8_t *)&message, sizeof message);
    return cuzk_fr_from_digest(digest);
}

/* A little-endian integer picks any node but the first, which has no parents. */
static uint32_t node_from(const uint8_t bytes[32], cuzk_size size) {
    const uint64_t choices = ((uint64_t)1 << cuzk_log_nodes(size)) - 1;
    uint64_t remainder = 0;
    for (unsigned i = 32; i-- > 0;)
        remainder = (remainder << 8 | bytes[i]) % choices;
    return (uint32_t)remainder + 1;
}

static uint32_t node_from_hash_of(const void *message, size_t length, cuzk_size size) {
    uint8_t digest[32];
    blst_sha256(digest, message, length);
    return node_from(digest, size);
}

static void draw_interactive(cuzk_porep_nodes *challenges, unsigned count, const cuzk_porep_statement *statement) {
    struct {
        uint8_t replica_id[32], seed[32];
        uint32_t index;
    } message;
    cuzk_fr_to_bytes(message.replica_id, cuzk_porep_replica_id(statement));
    memcpy(message.seed, statement->seed, 32);
    for (unsigned j = 0; j < count; j++) {
        message.index = htole32(j);
        challenges[j].node = node_from_hash_of(&message, sizeof message, statement->size);
    }
}

/* comm_r stands in for the seed. */
static void draw_non_interactive(cuzk_porep_nodes *challenges, unsigned count, const cuzk_porep_statement *statement) {
    static const char purpose[] = "filecoin.io|PoRep|1|NonInteractive|1";
    struct {
        uint8_t purpose[sizeof purpose - 1], replica_id[32], comm_r[32];
        uint32_t index;
    } message;
    _Static_assert(sizeof message == sizeof purpose - 1 + 64 + sizeof(uint32_t), "the message has no padding");
    memcpy(message.purpose, purpose, sizeof message.purpose);
    cuzk_fr_to_bytes(message.replica_id, cuzk_porep_replica_id(statement));
    cuzk_fr_to_bytes(message.comm_r, statement->comm_r);
    for (unsigned j = 0; j < count; j++) {
        message.index = htole32(j);
        challenges[j].node = node_from_hash_of(&message, sizeof message, statement->size);
    }
}

/* BLAKE2b-256 of the replica id and a salt, keyed with the purpose. */
static bool synthetic_key(uint8_t key[32], const char *purpose, cuzk_fr replica_id, const uint8_t salt[32]) {
    uint8_t message[64];
    cuzk_fr_to_bytes(message, replica_id);
    memcpy(message + 32, salt, 32);
    size_t length = 32;
    const OSSL_PARAM parameters[] = {OSSL_PARAM_size_t(OSSL_MAC_PARAM_SIZE, &length), OSSL_PARAM_END};
    return EVP_Q_mac(NULL, "BLAKE2BMAC", NULL, NULL, parameters, purpose, strlen(purpose), message, sizeof message, key,
                     32, NULL);
}

/* Bytes of a ChaCha20 stream that lie within one block. */
static bool synthetic_bytes(EVP_CIPHER_CTX *cipher, void *bytes, size_t length, const uint8_t key[32],
                            uint32_t offset) {
    const struct {
        uint32_t block;
        char nonce[12];
    } position = {htole32(offset / 64), "synth-porep"};
    uint8_t block[64] = {0};
    int written;
    if (!EVP_EncryptInit_ex2(cipher, EVP_chacha20(), key, (const uint8_t *)&position, NULL) ||
        !EVP_EncryptUpdate(cipher, block, &written, block, sizeof block))
        return false;
    memcpy(bytes, block + offset % 64, length);
    return true;
}

/* comm_r fixes a long list of challenges before the seed is known; the seed then selects among them. */
static cuzk_status draw_synthetic(cuzk_porep_nodes *challenges, unsigned count, const cuzk_porep_statement *statement) {
    const cuzk_fr replica_id = cuzk_porep_replica_id(statement);
    const uint64_t listed = cuzk_min((uint64_t)1 << cuzk_log_nodes(statement->size), SYNTHETIC_CHALLENGES);
    uint8_t comm_r[32], selection[32], generation[32];
    cuzk_fr_to_bytes(comm_r, statement->comm_r);
    EVP_CIPHER_CTX *cipher = EVP_CIPHER_CTX_new();
    bool ok = cipher &&
              synthetic_key(selection, "filecoin.io|PoRep|1|Synthetic|1|Selection", replica_id, statement->seed) &&
              synthetic_key(generation, "filecoin.io|PoRep|1|Synthetic|1|Generation", replica_id, comm_r);
    for (unsigned j = 0; ok && j < count; j++) {
        uint32_t choice;
        uint8_t bytes[32];
        ok = synthetic_bytes(cipher, &choice, sizeof choice, selection, j * sizeof choice) &&
             synthetic_bytes(cipher, bytes, sizeof bytes, generation, le32toh(choice) % listed * sizeof bytes);
        if (ok) challenges[j].node = node_from(bytes, statement->size);
    }
    EVP_CIPHER_CTX_free(cipher);
    return ok ? CUZK_OK : CUZK_FAIL(CUZK_ERR_INTERNAL, "OpenSSL could not compute keyed BLAKE2b or ChaCha20");
}

cuzk_status cuzk_porep_challenges(cuzk_porep_nodes *challenges, const cuzk_porep_statement *statement) {
    const unsigned count = cuzk_porep_challenge_count(statement);
    if (statement->variant == CUZK_SEAL_SYNTHETIC)
        CUZK_TRY(draw_synthetic(challenges, count, statement));
    else if (statement->variant == CUZK_SEAL_NON_INTERACTIVE)
        draw_non_interactive(challenges, count, statement);
    else
        draw_interactive(challenges, count, statement);

    uint8_t porep_id[32];
    write_porep_id(porep_id, statement);
    cuzk_porep_graph graph;
    cuzk_status status = cuzk_porep_graph_open(&graph, statement->size, porep_id, statement->variant == CUZK_SEAL_V1);
    for (unsigned j = 0; status == CUZK_OK && j < count; j++)
        status = cuzk_porep_graph_parents(&graph, challenges[j].parents, challenges[j].node);
    cuzk_porep_graph_close(&graph);
    return status;
}

size_t cuzk_porep_input_count(cuzk_size size) {
    return 3 + cuzk_porep_parameters_of(size).challenges * (1 + CUZK_POREP_PARENTS + NODE_REPEATS);
}

void cuzk_porep_inputs(cuzk_fr *inputs, const cuzk_porep_statement *statement, const cuzk_porep_nodes *challenges) {
    const cuzk_porep_parameters parameters = cuzk_porep_parameters_of(statement->size);
    for (unsigned partition = 0; partition < cuzk_porep_partitions(statement->size, statement->variant); partition++) {
        *inputs++ = cuzk_porep_replica_id(statement);
        *inputs++ = statement->comm_d;
        *inputs++ = statement->comm_r;
        for (unsigned j = 0; j < parameters.challenges; j++, challenges++) {
            *inputs++ = cuzk_fr_from_u64(challenges->node);
            for (unsigned i = 0; i < CUZK_POREP_PARENTS; i++)
                *inputs++ = cuzk_fr_from_u64(challenges->parents[i]);
            for (unsigned i = 0; i < NODE_REPEATS; i++)
                *inputs++ = cuzk_fr_from_u64(challenges->node);
        }
    }
}
