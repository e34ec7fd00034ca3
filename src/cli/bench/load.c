#include "cli/bench/load.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/numbers.h"
#include "cli/kit/bar.h"
#include "cli/kit/files.h"
#include "filecoin/sample.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BUSY_PAUSE_MICROSECONDS = 50000 };

cuzk_status cuzk_load_new(cuzk_load *load, size_t count) {
    *load = (cuzk_load){.jobs = calloc(count, sizeof *load->jobs)};
    if (!load->jobs) return CUZK_OUT_OF_MEMORY();
    load->count = count;
    return CUZK_OK;
}

void cuzk_load_free(cuzk_load *load) {
    for (size_t i = 0; i < load->count; i++)
        cuzk_owned_request_free(&load->jobs[i].owned);
    free(load->jobs);
    *load = (cuzk_load){0};
}

static cuzk_status make_sample(const cuzk_workers *workers, cuzk_load_job *job, uint64_t sectors, bool empty) {
    const cuzk_kind kind = job->circuit.kind;
    if (empty && kind == CUZK_KIND_POREP) return cuzk_sample_make_empty(workers, &job->owned, job->circuit, job->seed);
    return cuzk_sample_make(workers, &job->owned, job->circuit, job->seed, kind == CUZK_KIND_WINDOW_POST ? sectors : 0);
}

/* One at a time, each on all threads, so that making them adds little to the peak of memory. */
cuzk_status cuzk_load_make_samples(const cuzk_workers *workers, cuzk_load *load, uint64_t sectors) {
    cuzk_bar_start("Making samples", load->count);
    for (cuzk_load_job *job = load->jobs; job < load->jobs + load->count; job++, cuzk_bar_step())
        CUZK_TRY(make_sample(workers, job, sectors, load->empty));
    cuzk_bar_stop();
    return CUZK_OK;
}

void cuzk_load_new_id(char id[CUZK_LOAD_ID_BYTES]) {
    static atomic_ulong serial;
    snprintf(id, CUZK_LOAD_ID_BYTES, "bench-%lx-%d-%lu", (unsigned long)time(NULL), (int)getpid(), ++serial);
}

typedef struct {
    cuzk_load *load;
    const cuzk_prover *prover;
    atomic_size_t next, failures;
    cuzk_status first_status;
    char *first_message;
} callers;

static void send_job(callers *all, cuzk_load_job *job) {
    char id[CUZK_LOAD_ID_BYTES];
    cuzk_load_new_id(id);
    cuzk_request request = job->owned.request;
    request.request_id = id;
    /* Our own engine's queue empties as our other jobs end. A daemon's refusal is a finding. */
    while ((job->status = cuzk_prover_prove(all->prover, &job->outcome, &request)) == CUZK_ERR_BUSY &&
           all->prover->engine)
        usleep(BUSY_PAUSE_MICROSECONDS);
    if (job->status != CUZK_OK && all->failures++ == 0) {
        all->first_status = job->status;
        all->first_message = strdup(cuzk_error_message());
    }
    cuzk_bar_step();
}

static void *send_jobs(void *context) {
    callers *all = context;
    for (size_t i; (i = all->next++) < all->load->count;)
        send_job(all, &all->load->jobs[i]);
    return NULL;
}

cuzk_status cuzk_load_run(cuzk_load *load, const cuzk_prover *prover, const char *label, size_t concurrency) {
    callers all = {.load = load, .prover = prover};
    pthread_t threads[CUZK_MAX_CONCURRENCY];
    const size_t others = cuzk_min(cuzk_min(concurrency, load->count), CUZK_MAX_CONCURRENCY) - 1;
    size_t started = 0;
    cuzk_bar_start(label, load->count);
    const double start = cuzk_now();
    while (started < others && pthread_create(&threads[started], NULL, send_jobs, &all) == 0)
        started++;
    send_jobs(&all);
    for (size_t i = 0; i < started; i++)
        pthread_join(threads[i], NULL);
    load->seconds = cuzk_now() - start;
    cuzk_bar_stop();

    if (all.failures)
        cuzk_error_set("%zu of %zu requests failed, the first with: %s", (size_t)all.failures, load->count,
                       all.first_message ? all.first_message : "out of memory");
    free(all.first_message);
    if (started < others) return CUZK_FAIL(CUZK_ERR_MEMORY, "only %zu callers could be started", started + 1);
    return all.first_status;
}

static bool is_of(const cuzk_load_job *job, cuzk_circuit_id circuit) {
    return job->circuit.kind == circuit.kind && job->circuit.size == circuit.size;
}

typedef struct {
    const cuzk_workers *workers;
    const cuzk_load *load;
    cuzk_circuit_id circuit;
    const cuzk_vk *vk;
} job_loop;

static cuzk_status verify_job(void *context, size_t index) {
    const job_loop *loop = context;
    const cuzk_load_job *job = &loop->load->jobs[index];
    if (!is_of(job, loop->circuit)) return CUZK_OK;
    cuzk_claim *claim = NULL;
    bool accepted = false;
    CUZK_TRY(cuzk_claim_decode(loop->workers, &claim, &job->owned.request));
    const cuzk_bytes proof = {job->outcome.proof, job->outcome.proof_bytes};
    const cuzk_status status = cuzk_claim_verify(loop->workers, &accepted, claim, loop->vk, proof);
    cuzk_claim_free(claim);
    CUZK_TRY(status);
    return accepted ? CUZK_OK : CUZK_FAIL_WITHIN(CUZK_ERR_KEY, "the proof of sample %" PRIu64 " is invalid", job->seed);
}

cuzk_status cuzk_load_verify(const cuzk_workers *workers, const cuzk_load *load, cuzk_circuit_id circuit,
                             const cuzk_vk *vk) {
    job_loop loop = {.workers = workers, .load = load, .circuit = circuit, .vk = vk};
    return cuzk_parallel(workers, load->count, verify_job, &loop);
}

cuzk_status cuzk_load_keep(const cuzk_load *load, const char *folder) {
    CUZK_TRY(cuzk_directory_make(folder));
    for (const cuzk_load_job *job = load->jobs; job < load->jobs + load->count; job++) {
        cuzk_path path;
        CUZK_TRY(cuzk_path_format(&path, "%s/%" PRIu64 ".proof", folder, job->seed));
        CUZK_TRY(cuzk_file_replace(path.text, job->outcome.proof, job->outcome.proof_bytes));
    }
    return CUZK_OK;
}

cuzk_status cuzk_load_report_latency(cuzk_report *report, const char *key, const cuzk_load *load,
                                     const cuzk_circuit_id *circuit) {
    double *seconds = calloc(load->count, sizeof *seconds);
    if (!seconds) return CUZK_OUT_OF_MEMORY();
    size_t count = 0;
    for (const cuzk_load_job *job = load->jobs; job < load->jobs + load->count; job++)
        if (job->status == CUZK_OK && (!circuit || is_of(job, *circuit)))
            seconds[count++] = job->outcome.timings.seconds;
    if (count) cuzk_report_spread(report, key, seconds, count);
    free(seconds);
    return CUZK_OK;
}

void cuzk_load_report_streaming(cuzk_report *report, const cuzk_load *load) {
    uint64_t bus_bytes = 0, disk_bytes = 0;
    for (const cuzk_load_job *job = load->jobs; job < load->jobs + load->count; job++) {
        bus_bytes += job->outcome.bus_bytes;
        disk_bytes += job->outcome.disk_bytes;
    }
    cuzk_report_bytes(report, "bus_bytes_per_proof", bus_bytes / cuzk_max(load->count, 1));
    cuzk_report_bytes(report, "disk_bytes_per_proof", disk_bytes / cuzk_max(load->count, 1));
    if (!cuzk_report_is_json(report)) return;
    cuzk_report_list(report, "proofs");
    for (const cuzk_load_job *job = load->jobs; job < load->jobs + load->count; job++) {
        cuzk_report_object(report, NULL);
        cuzk_report_real(report, "seconds", job->outcome.timings.seconds);
        cuzk_report_bytes(report, "bus_bytes", job->outcome.bus_bytes);
        cuzk_report_bytes(report, "disk_bytes", job->outcome.disk_bytes);
        cuzk_report_close(report);
    }
    cuzk_report_close(report);
}

cuzk_status cuzk_load_report(cuzk_report *report, const cuzk_load *load, const cuzk_prover *prover) {
    cuzk_timings total = {0};
    size_t completed = 0;
    for (const cuzk_load_job *job = load->jobs; job < load->jobs + load->count; job++) {
        if (job->status != CUZK_OK) continue;
        completed++;
        total.device_seconds += job->outcome.timings.device_seconds;
        for (cuzk_stage stage = 0; stage < CUZK_STAGES; stage++)
            total.stage_seconds[stage] += job->outcome.timings.stage_seconds[stage];
    }
    cuzk_report_count(report, "count", load->count);
    cuzk_report_count(report, "failed", load->count - completed);
    cuzk_report_real(report, "wall_seconds", load->seconds);
    if (!completed) return CUZK_OK;
    cuzk_report_real(report, "seconds_per_proof", load->seconds / (double)completed);
    cuzk_report_real(report, "proofs_per_hour", 3600 * (double)completed / load->seconds);
    cuzk_prover_report_stages(prover, report, &total, completed);
    return cuzk_load_report_latency(report, "latency_seconds", load, NULL);
}
