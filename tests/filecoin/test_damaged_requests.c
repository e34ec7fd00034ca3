/* Whatever is done to a valid request, the outcome is a failure with a cause, or a witness that satisfies every row and
 * has the claim's inputs. An argument multiplies the number of trials. */
#include "fixture.h"

#include "filecoin/sampling/random.h"

#include <ctype.h>
#include <stdlib.h>

static unsigned long effort = 1;
static cuzk_sample_random stream;

static size_t below(size_t limit) {
    return cuzk_sample_random_below(&stream, limit);
}

static void damage_bytes(cuzk_bytes *bytes) {
    const size_t length = bytes->length, at = below(length), span = cuzk_min(1 + below(40), length - at);
    uint8_t *data = resize(bytes, length);
    switch (below(10)) {
    case 0:
        resize(bytes, below(length + 64));
        break;
    case 1:
        memset(data + at, below(2) ? 0xff : 0, span);
        break;
    case 2:
        memmove(data + at, data + below(length - span + 1), span);
        break;
    case 3:
        memmove(data + at, data + at + span, length - at - span);
        bytes->length -= span;
        break;
    default:
        data[at] ^= (uint8_t)(1 << below(8));
    }
}

/* Most changes to text break its syntax, so most of these only change a number's last digit. */
static void damage_c1(void) {
    char *text = c1_text();
    cuzk_bytes bytes = text_bytes(text);
    if (below(4) == 0) {
        damage_bytes(&bytes);
    } else {
        size_t at;
        do {
            at = below(bytes.length);
        } while (!isdigit((unsigned char)text[at]) || isdigit((unsigned char)text[at + 1]));
        text[at] ^= 1;
    }
    set_c1_text((const char *)bytes.data, bytes.length);
}

static void damage_field(cuzk_request *request) {
    cuzk_bytes *const fields[] = {&request->vanilla_proof, &request->randomness, &request->comm_r_old,
                                  &request->comm_r_new, &request->comm_d_new};
    cuzk_bytes *field;
    switch (below(8)) {
    case 0:
        request->registered_proof = below(21);
        break;
    case 1:
        request->proof_kind = (int32_t)below(6);
        break;
    case 2:
        request->miner_id += below(2);
        request->sector_number += below(2);
        request->partition_index += (uint32_t)below(2);
        break;
    case 3:
        if (request->vanilla_proof_count) resize_proofs(below(request->vanilla_proof_count + 2));
        break;
    default:
        do {
            field = fields[below(CUZK_COUNT_OF(fields))];
        } while (field->length == 0);
        damage_bytes(field);
    }
}

static void try_damage(const char *name, unsigned trials) {
    unsigned long refused = 0, by_hashing = 0;
    for (unsigned long trial = 0; trial < trials * effort; trial++) {
        stream = cuzk_sample_random_new(name, trial);
        cuzk_request *request = load(name);
        if (below(5) == 0)
            damage_field(request);
        else if (request->proof_kind == CUZK_KIND_POREP)
            damage_c1();
        else
            damage_bytes(&resize_proofs(request->vanilla_proof_count)[below(request->vanilla_proof_count)]);
        cuzk_error_set("%s", "");
        const cuzk_status status = decode_and_witness();
        if (status == CUZK_OK) continue;
        if (status != CUZK_ERR_INPUT || !cuzk_error_message()[0])
            fail_msg("%s, trial %lu: status %d \"%s\"", name, trial, status, cuzk_error_message());
        refused++;
        by_hashing += claim != NULL;
    }
    print_message("%s: of %lu, %lu refused, %lu of those by the witness\n", name, trials * effort, refused, by_hashing);
    assert_true(by_hashing > 0 && by_hashing < refused);
}

static void porep(void **state) {
    (void)state;
    try_damage("porep-2k-type5", 40);
}

static void snap(void **state) {
    (void)state;
    try_damage("snap-2k", 60);
}

static void window_post(void **state) {
    (void)state;
    try_damage("wpost-2k", 300);
    try_damage("wpost-2k-short", 100);
    try_damage("wpost-2k-type-v1-partition3", 100);
}

static void winning_post(void **state) {
    (void)state;
    try_damage("winning-2k", 100);
}

int main(int argc, char **argv) {
    if (argc > 1) effort = strtoul(argv[1], NULL, 10);
    const struct CMUnitTest tests[] = {cmocka_unit_test(porep), cmocka_unit_test(snap), cmocka_unit_test(window_post),
                                       cmocka_unit_test(winning_post)};
    return cmocka_run_group_tests(tests, fixture_start, fixture_stop);
}
