/* Witnesses of real requests, and what an operator is told when an opening is wrong. */
#include "filecoin/claim_private.h"
#include "filecoin/request_file.h"
#include "filecoin/sample.h"
#include "r1cs/shape.h"
#include "support/check.h"

#include <string.h>

#define REQUEST(name) "tests/data/requests/" name ".json"

static cuzk_workers workers;

typedef struct {
    cuzk_claim *claim;
    cuzk_circuit *circuit;
    cuzk_witness witness;
    unsigned partition;
} job;

static job job_of(cuzk_owned_request *owned, unsigned partition) {
    job j = {.partition = partition};
    assert_ok(cuzk_claim_decode(&workers, &j.claim, &owned->request));
    cuzk_owned_request_free(owned);
    assert_ok(cuzk_circuit_compile(&j.circuit, cuzk_claim_circuit(j.claim)));
    j.witness = cuzk_witness_at(j.circuit, test_malloc(cuzk_witness_bytes(j.circuit)));
    memset(j.witness.wides, 0xff, cuzk_witness_bytes(j.circuit));
    return j;
}

static job job_of_file(const char *path, unsigned partition) {
    cuzk_owned_request owned;
    assert_ok(cuzk_request_file_read(&owned, path, NULL));
    return job_of(&owned, partition);
}

static job job_of_sample(cuzk_circuit_id id, unsigned partition) {
    cuzk_owned_request owned;
    assert_ok(cuzk_sample_make(&workers, &owned, id, 1, 0));
    return job_of(&owned, partition);
}

static void job_free(job *j) {
    test_free(j->witness.wides);
    cuzk_circuit_free(j->circuit);
    cuzk_claim_free(j->claim);
}

static cuzk_status fill(const job *j) {
    return cuzk_claim_witness(&workers, &j->witness, j->circuit, j->claim, j->partition);
}

static cuzk_status check(const job *j) {
    return cuzk_claim_check(&workers, &j->witness, j->circuit, j->claim, j->partition);
}

/* Each fingerprint is from the `check` command of tools/reference. */
static void assert_witness(const char *path, unsigned partition, const char *want) {
    job j = job_of_file(path, partition);
    assert_ok(check(&j));
    cuzk_fingerprint got;
    assert_ok(cuzk_aux_fingerprint(&workers, &got, j.circuit, &j.witness));
    assert_string_equal(got.hex, want);
    job_free(&j);
}

static void witnesses_equal_the_reference(void **state) {
    (void)state;
    assert_witness(REQUEST("porep-2k-type5"), 0, "3b0639fce1430f2e0d07e143e96cf71fa610fd676b05162ae00bbbcdf7fa869e");
    assert_witness(REQUEST("snap-2k"), 0, "628cc10fddec00a1fd9eae3ce20e1a46652a9e339d757edb91cce5208c4e0eaf");
    assert_witness(REQUEST("winning-2k"), 0, "60d1f19e62d204e864a14be3a8cd4e0df5be141edcaec8035678305f20fd0987");
    assert_witness(REQUEST("wpost-2k"), 0, "3f570498bfd48d11a9c4c695204d932daf915dda628ffd2cf508a17422dd3055");
    assert_witness(REQUEST("wpost-2k-short"), 0, "70dd4562e60a5d386a5f5ab46bdb35e3e87618949d31ff46fc58bab92ae96dff");
    assert_witness(REQUEST("wpost-2k-type-v1-partition3"), 0,
                   "32cc0c50d96c100e3d3785338288e24cea17795fa3bbc8e4e473f33b17d9edb7");
}

static void witnesses_of_larger_sectors_equal_the_reference(void **state) {
    (void)state;
    assert_witness(outside_file("requests/snap-8m.json"), 3,
                   "42eedea2a41de176a17600530df904d6356bb790ce46fe4b784cb97d5e228b50");
    assert_witness(outside_file("requests/porep-8m-type1.json"), 0,
                   "39764ef6a167df9ada6bb050fb85421bb24f7fa679cbfba680dd061daaddbc10");
    assert_witness(outside_file("requests/wpost-512m-short.json"), 0,
                   "42ec237f0b45d9f33a3e2ccf7667e13d2a538d7e2b3e39e69435ae33dfaa907b");
}

static void assert_sample_holds(cuzk_kind kind, cuzk_size size, unsigned partition) {
    job j = job_of_sample((cuzk_circuit_id){kind, size}, partition);
    assert_ok(check(&j));
    job_free(&j);
}

static void small_samples_satisfy_every_row(void **state) {
    (void)state;
    assert_sample_holds(CUZK_KIND_WINNING_POST, CUZK_SIZE_64G, 0);
    assert_sample_holds(CUZK_KIND_WINDOW_POST, CUZK_SIZE_8M, 0);
}

static void large_samples_satisfy_every_row(void **state) {
    (void)state;
    assert_sample_holds(CUZK_KIND_POREP, CUZK_SIZE_64G, 9);
    assert_sample_holds(CUZK_KIND_SNAP, CUZK_SIZE_64G, 15);
}

static void spoil(cuzk_fr *value) {
    *value = cuzk_fr_add(*value, CUZK_FR_ONE);
}

static void assert_fault(const job *j, cuzk_fr *value, const char *message) {
    const cuzk_fr sound = *value;
    spoil(value);
    assert_fails(fill(j), CUZK_ERR_INPUT, message);
    *value = sound;
}

static void porep_faults_are_named(void **state) {
    (void)state;
    job j = job_of_file(REQUEST("porep-2k-type0"), 0);
    cuzk_porep_challenge *c = &j.claim->porep.challenges[1];
    assert_fault(&j, &j.claim->porep.comm_c, "partition 0: comm_r is not the hash of comm_c and comm_r_last");
    assert_fault(&j, &c->data.siblings[5], "partition 0, challenge 1: the data leaf does not open to comm_d");
    assert_fault(&j, &c->parents[3].labels[1], "the column of DRG parent 3 does not hash to the leaf of its opening");
    assert_fault(&j, &c->parents[8].opening.siblings[13], "the column of expander parent 2 does not open to comm_c");
    assert_fault(&j, &c->column.labels[1], "challenge 1: the label in layer 2 is not the hash of its parents");
    assert_fault(&j, &c->replica.leaf, "the replica leaf is not the data leaf plus the last label");
    assert_fault(&j, &c->replica.siblings[0], "the replica leaf does not open to comm_r_last");
    assert_fault(&j, &c->column.opening.leaf, "the column of the challenged node does not hash to the leaf");
    assert_fault(&j, &c->column.opening.siblings[7], "the column of the challenged node does not open to comm_c");
    assert_fault(&j, &j.claim->inputs[4], "public input 5");
    assert_ok(fill(&j));
    job_free(&j);
}

static void snap_faults_are_named(void **state) {
    (void)state;
    job j = job_of_file(REQUEST("snap-2k"), 0);
    cuzk_snap_vanilla *snap = &j.claim->snap;
    cuzk_snap_challenge *c = &snap->partitions[0].challenges[7];
    assert_fault(&j, &snap->comm_r_last_old, "partition 0: comm_r_old is not the hash of comm_c and the old");
    assert_fault(&j, &snap->comm_r_last_new, "partition 0: comm_r_new is not the hash of comm_c and the new");
    assert_fault(&j, &snap->partitions[0].apex_leaves[5], "partition 0: the apex leaves do not open to comm_d_new");
    assert_fault(&j, &c->old_replica.leaf, "partition 0, challenge 7: the old replica's leaf does not open");
    assert_fault(&j, &c->new_replica.leaf, "challenge 7: the new replica's leaf is not the old one's plus");
    assert_fault(&j, &c->new_replica.siblings[9], "challenge 7: the new replica's leaf does not open");
    assert_fault(&j, &c->data.siblings[2], "challenge 7: the data leaf does not open to its apex leaf");
    assert_ok(fill(&j));
    job_free(&j);
}

static void winning_post_faults_are_named(void **state) {
    (void)state;
    job j = job_of_file(REQUEST("winning-2k"), 0);
    cuzk_post_sector *sector = &j.claim->post.sectors[0];
    assert_fault(&j, &sector->comm_c, "(vanilla_proofs[0]): comm_r is not the hash of comm_c and comm_r_last");
    assert_fault(&j, &sector->openings[65].leaf, "): challenge 65: the leaf does not open to comm_r_last");
    job_free(&j);
}

static void a_window_post_names_every_bad_sector(void **state) {
    (void)state;
    job j = job_of_file(REQUEST("wpost-2k"), 0);
    cuzk_post_sector *sectors = j.claim->post.sectors;
    spoil(&sectors[1].openings[4].siblings[8]);
    assert_fails(fill(&j), CUZK_ERR_INPUT, "1 of 2 sectors is bad");
    spoil(&sectors[0].comm_c);
    assert_fails(fill(&j), CUZK_ERR_INPUT, "(vanilla_proofs[0]): comm_r is not the hash");
    assert_fails(fill(&j), CUZK_ERR_INPUT, "(vanilla_proofs[1]): challenge 4: the leaf does not open to comm_r_last");
    sectors[0].fault = (cuzk_post_fault){"found in decoding"};
    assert_fails(fill(&j), CUZK_ERR_INPUT, "(vanilla_proofs[0]): found in decoding; sector");
    job_free(&j);
}

static void a_check_adds_the_first_broken_row(void **state) {
    (void)state;
    job j = job_of_file(REQUEST("wpost-2k"), 0);
    spoil(&j.claim->post.sectors[0].comm_c);
    /* One row makes comm_r an input, and 311 hash. */
    assert_fails(check(&j), CUZK_ERR_INPUT, "comm_c and comm_r_last; the first broken row is 312");
    job_free(&j);
}

static bool always(void *context) {
    (void)context;
    return true;
}

static void a_witness_can_be_cancelled(void **state) {
    (void)state;
    job j = job_of_file(REQUEST("winning-2k"), 0);
    const cuzk_workers cancelled = {.pool = workers.pool, .cancelled = always};
    assert_fails(cuzk_claim_witness(&cancelled, &j.witness, j.circuit, j.claim, 0), CUZK_ERR_CANCELLED, "");
    job_free(&j);
}

int main(int argc, char **argv) {
    const struct CMUnitTest small[] = {
        cmocka_unit_test(witnesses_equal_the_reference),
        cmocka_unit_test(witnesses_of_larger_sectors_equal_the_reference),
        cmocka_unit_test(small_samples_satisfy_every_row),
        cmocka_unit_test(porep_faults_are_named),
        cmocka_unit_test(snap_faults_are_named),
        cmocka_unit_test(winning_post_faults_are_named),
        cmocka_unit_test(a_window_post_names_every_bad_sector),
        cmocka_unit_test(a_check_adds_the_first_broken_row),
        cmocka_unit_test(a_witness_can_be_cancelled),
    };
    const struct CMUnitTest large[] = {cmocka_unit_test(large_samples_satisfy_every_row)};
    if (cuzk_pool_new(&workers.pool, 3) != CUZK_OK) return 1;
    const int failures = argc > 1 && strcmp(argv[1], "large") == 0 ? cmocka_run_group_tests(large, NULL, NULL)
                                                                   : cmocka_run_group_tests(small, NULL, NULL);
    cuzk_pool_free(workers.pool);
    return failures;
}
