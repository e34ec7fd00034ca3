#include "filecoin/sample.h"
#include "cli/kit/bar.h"
#include "cli/kit/command.h"
#include "cli/kit/settings.h"
#include "filecoin/request_file.h"

static cuzk_number seed, sectors = {.min = 1};
static const char *output;
static bool empty;

static const cuzk_option options[] = {
    {"output", 'o', "FILE", cuzk_read_text, (void *)&output, "where to write the request"},
    {"seed", 0, "N", cuzk_read_number, &seed, "the same seed gives the same bytes [0]"},
    {"sectors", 0, "N", cuzk_read_number, &sectors, "the sectors of a WindowPoSt [a full partition]"},
    {"empty", 0, NULL, cuzk_read_flag, &empty, "a PoRep of a sector with no data"},
    {0},
};

static cuzk_status run(cuzk_invocation *call) {
    cuzk_circuit_id circuit;
    CUZK_TRY(cuzk_circuit_parse(&circuit, call->operands[0]));
    if (!output) return CUZK_FAIL(CUZK_ERR_INPUT, "name the file to write, with -o FILE");
    if (empty && sectors.given)
        return CUZK_FAIL(CUZK_ERR_INPUT, "--empty is for a PoRep, and --sectors for a WindowPoSt");
    cuzk_host host;
    cuzk_owned_request sample = {0};
    cuzk_status status = cuzk_host_open(&host);
    cuzk_bar_start("Making the sample", 0);
    if (status == CUZK_OK)
        status = empty ? cuzk_sample_make_empty(&host.workers, &sample, circuit, seed.value)
                       : cuzk_sample_make(&host.workers, &sample, circuit, seed.value, sectors.value);
    if (status == CUZK_OK) status = cuzk_request_file_write(output, &sample.request);
    cuzk_owned_request_free(&sample);
    cuzk_host_close(&host);
    return status;
}

const cuzk_command cuzk_command_sample = {
    .name = "sample",
    .usage = "CIRCUIT -o FILE",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Make a valid request of any size, without a sealed sector",
    .example = "cuzk sample wpost-32g --seed 7 --sectors 100 -o request.json",
    .options = {options, cuzk_cpu_options},
    .run = run,
};
