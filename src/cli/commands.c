#include "cli/kit/command.h"

extern const cuzk_command cuzk_command_serve, cuzk_command_doctor, cuzk_command_plan, cuzk_command_params_list,
    cuzk_command_params_check, cuzk_command_params_fetch, cuzk_command_params_derive, cuzk_command_manual,
    cuzk_command_completion, cuzk_command_prove, cuzk_command_aggregate, cuzk_command_verify, cuzk_command_check,
    cuzk_command_setup, cuzk_command_sample, cuzk_command_circuit, cuzk_command_status, cuzk_command_jobs,
    cuzk_command_metrics, cuzk_command_preload, cuzk_command_evict, cuzk_command_cancel, cuzk_command_bench,
    cuzk_command_bench_single, cuzk_command_bench_batch, cuzk_command_bench_decode, cuzk_command_bench_msm,
    cuzk_command_bench_ntt, cuzk_command_bench_upload, cuzk_command_processor, cuzk_command_fleet;

/* In the order of the help. */
const cuzk_command *const cuzk_commands[] = {
    &cuzk_command_serve,        &cuzk_command_doctor,       &cuzk_command_plan,          &cuzk_command_params_list,
    &cuzk_command_params_check, &cuzk_command_params_fetch, &cuzk_command_params_derive, &cuzk_command_prove,
    &cuzk_command_aggregate,    &cuzk_command_verify,       &cuzk_command_check,         &cuzk_command_setup,
    &cuzk_command_sample,       &cuzk_command_circuit,      &cuzk_command_status,        &cuzk_command_jobs,
    &cuzk_command_metrics,      &cuzk_command_preload,      &cuzk_command_evict,         &cuzk_command_cancel,
    &cuzk_command_bench,        &cuzk_command_bench_single, &cuzk_command_bench_batch,   &cuzk_command_bench_decode,
    &cuzk_command_bench_msm,    &cuzk_command_bench_ntt,    &cuzk_command_bench_upload,  &cuzk_command_processor,
    &cuzk_command_fleet,        &cuzk_command_manual,       &cuzk_command_completion,    NULL,
};
