#include "fixture.h"

#include "crypto/poseidon.h"

static const char *const smallest[] = {"porep-2k", "snap-2k", "wpost-2k", "winning-2k"};

static void small_samples_give_witnesses(void **state) {
    (void)state;
    for (size_t i = 0; i < CUZK_COUNT_OF(smallest); i++) {
        load_sample(smallest[i], 1, 0);
        assert_ok(decode_and_witness());
    }
    load_sample("wpost-2k", 2, 1);
    assert_ok(decode_and_witness());
    assert_int_equal(claim->post.sector_count, 1);
}

static bool has_challenged_parent(void) {
    const cuzk_porep_challenge *challenges = claim->porep.challenges;
    for (unsigned i = 0; i < CUZK_POREP_DRG_PARENTS; i++)
        if (challenges[0].parents[i].opening.index == challenges[1].data.index) return true;
    return false;
}

/* With 64 nodes, one challenge is often the parent of the other. */
static void a_challenged_parent_gets_its_true_label(void **state) {
    (void)state;
    uint64_t seed = 0;
    do {
        assert_in_range(++seed, 0, 200);
        load_sample("porep-2k", seed, 0);
        assert_ok(decode());
    } while (!has_challenged_parent());
    assert_ok(decode_and_witness());
}

static void samples_do_not_depend_on_the_threads(void **state) {
    (void)state;
    static const struct {
        const char *name;
        uint64_t sectors;
    } cases[] = {{"porep-8m", 0}, {"snap-8m", 0}, {"wpost-32g", 9}, {"winning-8m", 0}};
    for (size_t i = 0; i < CUZK_COUNT_OF(cases); i++) {
        cuzk_circuit_id id;
        cuzk_owned_request alone;
        assert_ok(cuzk_circuit_parse(&id, cases[i].name));
        assert_ok(cuzk_sample_make(&(cuzk_workers){0}, &alone, id, 7, cases[i].sectors));
        assert_same_request(load_sample(cases[i].name, 7, cases[i].sectors), &alone.request);
        cuzk_owned_request_free(&alone);
    }
}

static uint64_t payload_digest(const cuzk_request *request) {
    const cuzk_bytes payload = request->vanilla_proof_count ? request->vanilla_proofs[0] : request->vanilla_proof;
    uint8_t digest[32];
    blst_sha256(digest, payload.data, payload.length);
    uint64_t start = 0;
    for (unsigned i = 0; i < 8; i++)
        start = start << 8 | digest[i];
    return start;
}

/* A proof is kept with only its seed, to be verified on another machine or by a later version. */
static void a_seed_keeps_its_bytes(void **state) {
    (void)state;
    static const uint64_t digests[] = {0x1c4d5432a2a26e4a, 0xa0f87fb56ed9bcaf, 0x0ce60e6912387a59, 0xcbef04c011e00f13};
    for (size_t i = 0; i < CUZK_COUNT_OF(smallest); i++) {
        assert_int_equal(payload_digest(load_sample(smallest[i], 1, 0)), digests[i]);
        assert_int_not_equal(payload_digest(load_sample(smallest[i], 2, 0)), digests[i]);
    }
}

static void an_empty_sector_has_the_tree_of_zeros(void **state) {
    (void)state;
    const cuzk_circuit_id porep = {CUZK_KIND_POREP, CUZK_SIZE_2K};
    cuzk_owned_request_free(&subject);
    assert_fails(cuzk_sample_make_empty(&workers, &subject, (cuzk_circuit_id){CUZK_KIND_SNAP, CUZK_SIZE_2K}, 1),
                 CUZK_ERR_INPUT, "only a PoRep");
    assert_ok(cuzk_sample_make_empty(&workers, &subject, porep, 1));
    assert_int_equal(payload_digest(&subject.request), 0xd39148eaa1c60200);
    assert_ok(decode_and_witness());
    uint8_t pair[64] = {0}, digest[32];
    cuzk_fr node = CUZK_FR_ZERO;
    for (unsigned nodes = 2048 / 32; nodes > 1; nodes /= 2) {
        cuzk_fr_to_bytes(pair, node);
        cuzk_fr_to_bytes(pair + 32, node);
        blst_sha256(digest, pair, sizeof pair);
        node = cuzk_fr_from_digest(digest);
    }
    assert_true(cuzk_fr_equal(claim->porep.challenges[0].data.root, node));
}

static void assert_labelled(const char *circuit, const char *id, int32_t priority, uint64_t type) {
    const cuzk_request *request = load_sample(circuit, 1, 0);
    assert_string_equal(request->request_id, id);
    assert_int_equal(request->priority, priority);
    assert_int_equal(request->registered_proof, type);
    assert_int_equal(request->sector_size, 2048);
}

static void samples_look_like_curios_requests(void **state) {
    (void)state;
    assert_labelled("porep-2k", "porep-3257848-792033", 2, 5);
    assert_true(subject.request.miner_id == 3257848 && subject.request.sector_number == 792033);
    assert_labelled("snap-2k", "snap-3969251-305957", 2, 0);
    assert_labelled("winning-2k", "winpost-3446377-4a12f0b5d7c9a23d", 4, 0);
    assert_memory_equal(subject.request.randomness.data, "\x4a\x12\xf0\xb5\xd7\xc9\xa2\x3d", 8);
    assert_labelled("wpost-2k", "wdpost-3887927-0-[8 21 1 66 206 145 185 255]", 3, 10);
    assert_ok(decode());
    assert_true(claim->post.sectors[0].number < claim->post.sectors[1].number);
}

static void a_wrong_number_of_sectors_is_refused(void **state) {
    (void)state;
    cuzk_owned_request sample;
    assert_fails(cuzk_sample_make(&workers, &sample, (cuzk_circuit_id){CUZK_KIND_WINDOW_POST, CUZK_SIZE_32G}, 1, 2350),
                 CUZK_ERR_INPUT, "from 1 to 2349 sectors, not 2350");
    assert_fails(cuzk_sample_make(&workers, &sample, (cuzk_circuit_id){CUZK_KIND_SNAP, CUZK_SIZE_2K}, 1, 1),
                 CUZK_ERR_INPUT, "only a WindowPoSt");
}

static void assert_reaches_root(const cuzk_opening *opening, cuzk_tree_shape tree) {
    cuzk_fr node = opening->leaf;
    const cuzk_fr *sibling = opening->siblings;
    for (unsigned level = 0; level < cuzk_tree_levels(tree); level++) {
        cuzk_fr children[8] = {0};
        const unsigned arity = cuzk_tree_arity(tree, level);
        for (unsigned slot = 0; slot < arity; slot++)
            children[slot] = slot == cuzk_tree_slot(tree, opening->index, level) ? node : *sibling++;
        uint8_t pair[64], digest[32];
        cuzk_fr_to_bytes(pair, children[0]);
        cuzk_fr_to_bytes(pair + 32, children[1]);
        blst_sha256(digest, pair, sizeof pair);
        node =
            tree.octal_levels ? cuzk_poseidon_hash(cuzk_poseidon_merkle(arity), children) : cuzk_fr_from_digest(digest);
    }
    assert_true(cuzk_fr_equal(node, opening->root));
}

static void assert_last_challenge_opens(cuzk_circuit_id id) {
    const cuzk_tree_shape data = cuzk_data_tree(id.size), replica = cuzk_replica_tree(id.size);
    const unsigned partitions = cuzk_circuit_describe(id)->partitions;
    if (id.kind == CUZK_KIND_POREP) {
        const cuzk_porep_challenge *last =
            &claim->porep.challenges[partitions * cuzk_porep_parameters_of(id.size).challenges - 1];
        assert_reaches_root(&last->data, data);
        assert_reaches_root(&last->replica, replica);
        assert_reaches_root(&last->parents[CUZK_POREP_PARENTS - 1].opening, replica);
    } else if (id.kind == CUZK_KIND_SNAP) {
        const cuzk_snap_challenge *last =
            &claim->snap.partitions[partitions - 1].challenges[cuzk_snap_parameters_of(id.size).challenges - 1];
        assert_reaches_root(&last->old_replica, replica);
        assert_reaches_root(&last->data, data);
        assert_reaches_root(&last->new_replica, replica);
    } else {
        assert_ok(cuzk_post_report(&claim->post, NULL));
        const cuzk_post_sector *last = &claim->post.sectors[claim->post.sector_count - 1];
        assert_reaches_root(&last->openings[cuzk_post_parameters_of(id).challenges - 1], replica);
    }
}

static void samples_of_all_circuits_decode_and_open(void **state) {
    (void)state;
    for (unsigned i = 0; i < CUZK_CIRCUITS; i++) {
        const cuzk_circuit_id id = cuzk_circuit_at(i);
        load_sample(cuzk_circuit_describe(id)->name, 1, id.kind == CUZK_KIND_WINDOW_POST ? 2 : 0);
        assert_ok(decode());
        assert_int_equal(cuzk_circuit_index(cuzk_claim_circuit(claim)), i);
        assert_last_challenge_opens(id);
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest quick[] = {
        cmocka_unit_test(a_challenged_parent_gets_its_true_label), cmocka_unit_test(small_samples_give_witnesses),
        cmocka_unit_test(samples_do_not_depend_on_the_threads),    cmocka_unit_test(a_seed_keeps_its_bytes),
        cmocka_unit_test(an_empty_sector_has_the_tree_of_zeros),   cmocka_unit_test(samples_look_like_curios_requests),
        cmocka_unit_test(a_wrong_number_of_sectors_is_refused),
    };
    const struct CMUnitTest large[] = {cmocka_unit_test(samples_of_all_circuits_decode_and_open)};
    if (argc > 1 && strcmp(argv[1], "large") == 0) return cmocka_run_group_tests(large, fixture_start, fixture_stop);
    return cmocka_run_group_tests(quick, fixture_start, fixture_stop);
}
