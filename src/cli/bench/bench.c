/* Reads the options, makes the samples and picks what to measure. */
#include "cli/bench/bench.h"

#include "base/numbers.h"
#include "cli/kit/command.h"
#include "cli/remote.h"

#include <string.h>

enum { MAX_WEIGHT = 1000, DEFAULT_SEALING_CONCURRENCY = 64 };

static cuzk_number count = {.value = 3, .min = 1, .max = CUZK_MAX_LOAD_JOBS};
static cuzk_number concurrency = {.min = 1, .max = CUZK_MAX_CONCURRENCY};
static cuzk_number first_seed = {.value = 1, .max = INT64_MAX}, sectors = {.min = 1};
static cuzk_number arrivals = {.max = CUZK_MAX_LOAD_JOBS}, cancels = {.max = CUZK_MAX_LOAD_JOBS};
static double arrival_gap = 1;
static const char *keep;
static bool witness_only, non_interactive, empty;

static const cuzk_option options[] = {
    {"count", 'n', "N", cuzk_read_number, &count, "timed proofs, after one warm-up [3]"},
    {"concurrency", 'j', "N", cuzk_read_number, &concurrency, "the queue's depth [all, up to 64; 1 for PoSt alone]"},
    {"seed", 0, "N", cuzk_read_number, &first_seed, "the first timed sample's seed; the others follow [1]"},
    {"sectors", 0, "N", cuzk_read_number, &sectors, "the sectors of each WindowPoSt [a full partition]"},
    {"empty", 0, NULL, cuzk_read_flag, &empty, "each PoRep is of a sector with no data"},
    {"keep", 0, "DIR", cuzk_read_text, (void *)&keep, "save the .vk there, and each timed proof as SEED.proof"},
    {"witness-only", 0, NULL, cuzk_read_flag, &witness_only, "time the CPU's part alone, with no keys or device"},
    {"winning", 0, "N", cuzk_read_number, &arrivals, "then time N WinningPoSts that arrive while the queue is full"},
    {"winning-gap", 0, "DURATION", cuzk_read_duration, &arrival_gap, "the longest random pause before each [1s]"},
    {"cancels", 0, "N", cuzk_read_number, &cancels, "then time N cancels of a running job, until the device is free"},
    {"non-interactive", 0, NULL, cuzk_read_flag, &non_interactive, "then time a stand-in for a non-interactive PoRep"},
    {0},
};

typedef struct {
    cuzk_circuit_id circuit;
    int64_t weight, credit;
} share;

/* CIRCUIT or CIRCUIT:WEIGHT. */
static cuzk_status read_share(share *out, const char *text) {
    const size_t length = strcspn(text, ":");
    char name[65];
    snprintf(name, sizeof name, "%.*s", (int)length, text);
    CUZK_TRY(cuzk_circuit_parse(&out->circuit, name));
    cuzk_number weight = {.value = 1, .min = 1, .max = MAX_WEIGHT};
    const cuzk_status status = text[length] ? cuzk_read_number(&weight, text + length + 1) : CUZK_OK;
    out->weight = (int64_t)weight.value;
    return status == CUZK_OK ? CUZK_OK : CUZK_FAIL_WITHIN(status, "the weight of %s", name);
}

/* Each turn credits every share with its weight, and the richest pays for the turn. That spreads them evenly. */
static cuzk_circuit_id next_circuit(share *shares, size_t share_count) {
    share *richest = shares;
    int64_t total = 0;
    for (share *each = shares; each < shares + share_count; each++) {
        each->credit += each->weight;
        total += each->weight;
        if (each->credit > richest->credit) richest = each;
    }
    richest->credit -= total;
    return richest->circuit;
}

static cuzk_status plan(cuzk_bench *bench, const cuzk_invocation *call) {
    share shares[CUZK_CIRCUITS] = {0};
    bool sealing = false, window = false, porep = false;
    CUZK_TRY(cuzk_load_new(&bench->warm_up, call->operand_count));
    for (size_t i = 0; i < call->operand_count; i++) {
        CUZK_TRY(read_share(&shares[i], call->operands[i]));
        bench->warm_up.jobs[i].circuit = shares[i].circuit;
        bench->warm_up.jobs[i].seed = first_seed.value + count.value + i;
        sealing |= shares[i].circuit.kind == CUZK_KIND_POREP || shares[i].circuit.kind == CUZK_KIND_SNAP;
        porep |= shares[i].circuit.kind == CUZK_KIND_POREP;
        window |= shares[i].circuit.kind == CUZK_KIND_WINDOW_POST;
    }
    if (sectors.given && !window) return CUZK_FAIL(CUZK_ERR_INPUT, "--sectors is only for WindowPoSt");
    if (non_interactive && shares[0].circuit.kind != CUZK_KIND_POREP)
        return CUZK_FAIL(CUZK_ERR_INPUT, "--non-interactive is only for PoRep");
    if (empty && !porep) return CUZK_FAIL(CUZK_ERR_INPUT, "--empty is only for PoRep");
    CUZK_TRY(cuzk_load_new(&bench->timed, count.value));
    bench->warm_up.empty = bench->timed.empty = empty;
    for (size_t i = 0; i < count.value; i++) {
        bench->timed.jobs[i].circuit = next_circuit(shares, call->operand_count);
        bench->timed.jobs[i].seed = first_seed.value + i;
    }
    const size_t usual = sealing ? DEFAULT_SEALING_CONCURRENCY : 1;
    bench->concurrency = concurrency.given ? concurrency.value : cuzk_min(usual, count.value);
    return CUZK_OK;
}

static cuzk_status check_options(const cuzk_invocation *call, bool remote) {
    if (call->operand_count > 1 && !remote) return CUZK_FAIL(CUZK_ERR_INPUT, "a mix of circuits needs --addr");
    if (witness_only && (remote || keep)) return CUZK_FAIL(CUZK_ERR_INPUT, "--witness-only excludes --addr and --keep");
    if (non_interactive && (remote || witness_only))
        return CUZK_FAIL(CUZK_ERR_INPUT, "--non-interactive excludes --addr and --witness-only");
    if ((arrivals.value || cancels.value) && (remote || witness_only))
        return CUZK_FAIL(CUZK_ERR_INPUT, "--winning and --cancels exclude --addr and --witness-only");
    return CUZK_OK;
}

static cuzk_status measure(cuzk_bench *bench, const cuzk_invocation *call, const char *address) {
    CUZK_TRY(plan(bench, call));
    CUZK_TRY(cuzk_host_open(&bench->host));
    CUZK_TRY(cuzk_load_make_samples(&bench->host.workers, &bench->warm_up, sectors.value));
    CUZK_TRY(cuzk_load_make_samples(&bench->host.workers, &bench->timed, sectors.value));
    if (address) return cuzk_bench_daemon(bench, address);
    cuzk_report_text(bench->report, "circuit", cuzk_circuit_describe(bench->timed.jobs[0].circuit)->name);
    cuzk_report_count(bench->report, "threads", cuzk_workers_count(&bench->host.workers));
    return witness_only ? cuzk_bench_witnesses(bench) : cuzk_bench_engine(bench);
}

static cuzk_status run(cuzk_invocation *call) {
    const char *address = cuzk_remote_address(NULL);
    CUZK_TRY(check_options(call, address != NULL));
    cuzk_bench bench = {.report = call->report,
                        .keep = keep,
                        .winning_arrivals = arrivals.value,
                        .cancels = cancels.value,
                        .non_interactive = non_interactive,
                        .arrival_gap_seconds = arrival_gap};
    const cuzk_status status = measure(&bench, call, address);
    cuzk_load_free(&bench.timed);
    cuzk_load_free(&bench.warm_up);
    cuzk_host_close(&bench.host);
    return status;
}

const cuzk_command cuzk_command_bench = {
    .name = "bench",
    .usage = "CIRCUIT[:WEIGHT]...",
    .min_operands = 1,
    .max_operands = CUZK_CIRCUITS,
    .summary = "Time proofs of samples, in this process or as a load on a daemon",
    .details = "It makes development keys in memory, or loads those of --params, and verifies every proof.\n"
               "With --addr, several circuits make a mix, and --params names the .vk files to verify with.\n"
               "See also: cuzk bench single, batch, decode, msm, ntt and upload.",
    .example = "cuzk bench porep-32g --count 5 --json\n"
               "  cuzk bench porep-32g:4 winning-32g --addr 127.0.0.1:9820 --count 20 --concurrency 5",
    .reports = true,
    .options = {options, cuzk_remote_options, cuzk_key_options, cuzk_hardware_options, cuzk_config_options},
    .run = run,
};
