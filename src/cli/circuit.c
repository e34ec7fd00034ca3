#include "cli/kit/bar.h"
#include "cli/kit/command.h"
#include "cli/kit/settings.h"
#include "filecoin/claim.h"
#include "r1cs/shape.h"

static cuzk_number seed;
static bool json;

static const cuzk_option options[] = {
    {"seed", 0, "N", cuzk_read_number, &seed, "chooses the points at which the fingerprint is taken [0]"},
    {"json", 0, NULL, cuzk_read_flag, &json, "has no effect: the output is always JSON"},
    {0},
};

/* Byte for byte what tools/reference prints. */
static void print_shape(const cuzk_shape *shape) {
    printf("{\"a_aux\":%u,\"aux\":%u,\"b_aux\":%u,\"b_inputs\":%u,"
           "\"fingerprint\":{\"a\":\"%s\",\"b\":\"%s\",\"c\":\"%s\"},\"inputs\":%u,\"rows\":%u}\n",
           shape->a_aux, shape->aux, shape->b_aux, shape->b_inputs, shape->fingerprints[CUZK_MATRIX_A].hex,
           shape->fingerprints[CUZK_MATRIX_B].hex, shape->fingerprints[CUZK_MATRIX_C].hex, shape->inputs, shape->rows);
}

static cuzk_status run(cuzk_invocation *call) {
    cuzk_circuit_id id;
    CUZK_TRY(cuzk_circuit_parse(&id, call->operands[0]));
    cuzk_host host;
    cuzk_circuit *circuit = NULL;
    cuzk_shape shape;
    cuzk_status status = cuzk_host_open(&host);
    cuzk_bar_start("Compiling the circuit", 0);
    if (status == CUZK_OK) status = cuzk_circuit_compile(&circuit, id);
    if (status == CUZK_OK) status = cuzk_circuit_shape(&host.workers, &shape, circuit, seed.value);
    cuzk_bar_stop();
    if (status == CUZK_OK) print_shape(&shape);
    cuzk_circuit_free(circuit);
    cuzk_host_close(&host);
    return status;
}

const cuzk_command cuzk_command_circuit = {
    .name = "circuit",
    .usage = "CIRCUIT",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Print the counts and the fingerprint of a compiled circuit",
    .example = "cuzk circuit porep-32g --seed 1",
    .options = {options, cuzk_cpu_options},
    .run = run,
};
