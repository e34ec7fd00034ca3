/* The commands of cuzk-fleet. It has the same main as cuzk, which hands it its whole command line. */
#include "base/log.h"
#include "cli/kit/command.h"
#include "fleet/output.h"
#include "fleet/serve.h"
#include "fleet/supervisor.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

enum { MAX_IDS = 64 };

static bool yes, dry_run;
static cuzk_number total = {.min = 1, .max = CUZK_MAX_HOSTS}, limit = {.value = 20, .min = 1};
static const char *listen_text, *reason = "";

typedef struct {
    cuzk_report *report;
    cuzk_fleet *fleet;
    cuzk_store store;
    int64_t ids[MAX_IDS]; /* the operands after the file */
    size_t id_count;
} session;

typedef enum { FILE_ONLY, WITH_STORE, WITH_SERVICE } needs;

static cuzk_status begin(session *self, const cuzk_invocation *call, needs needed) {
    umask(077);
    for (size_t i = 1; i < call->operand_count; i++) {
        cuzk_number id = {.max = INT64_MAX};
        CUZK_TRY(cuzk_read_number(&id, call->operands[i]));
        self->ids[self->id_count++] = (int64_t)id.value;
    }
    CUZK_TRY(cuzk_fleet_read(&self->fleet, call->operands[0]));
    if (needed == FILE_ONLY) return CUZK_OK;
    if (!*self->fleet->label)
        return CUZK_FAIL(CUZK_ERR_INPUT, "%s has no vast.label, which marks this fleet's instances", call->operands[0]);
    if (needed == WITH_SERVICE) CUZK_TRY(cuzk_fleet_read_key(self->fleet));
    return cuzk_store_open(&self->store, self->fleet);
}

static cuzk_status run_session(cuzk_invocation *call, needs needed, cuzk_status (*work)(session *self)) {
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK) return CUZK_FAIL(CUZK_ERR_INTERNAL, "cannot start libcurl");
    session self = {.report = call->report};
    cuzk_status status = begin(&self, call, needed);
    if (status == CUZK_OK) status = work(&self);
    cuzk_store_close(&self.store);
    free(self.fleet);
    return status;
}

#define COMMAND(work, needed)                                                                                          \
    static cuzk_status run_##work(cuzk_invocation *call) {                                                             \
        return run_session(call, needed, work);                                                                        \
    }

static cuzk_status show_status(session *self) {
    cuzk_watcher *watcher = NULL;
    cuzk_json_writer writer;
    self->fleet->poll_interval = 3600; /* each is asked once */
    if (cuzk_store_exists(self->fleet)) CUZK_TRY(cuzk_store_open(&self->store, self->fleet));
    CUZK_TRY(cuzk_watcher_new(&watcher, self->fleet));
    cuzk_status status = self->store.database ? cuzk_instances_watch(&self->store, watcher) : CUZK_OK;
    if (status == CUZK_OK) cuzk_watcher_sweep(watcher);
    if (status == CUZK_OK) status = cuzk_json_writer_open(&writer, CUZK_JSON_COMPACT);
    if (status == CUZK_OK)
        status = cuzk_output(self->report, &writer, cuzk_write_hosts_and_totals(writer.json, watcher));
    cuzk_watcher_free(watcher);
    return status;
}
COMMAND(show_status, FILE_ONLY)

static cuzk_status serve(session *self) {
    if (listen_text) CUZK_TRY(cuzk_address_parse(&self->fleet->listen, listen_text));
    if (*self->fleet->label) CUZK_TRY(cuzk_fleet_read_key(self->fleet));
    CUZK_TRY(cuzk_log_never_block());
    return cuzk_fleet_serve(self->fleet);
}
COMMAND(serve, FILE_ONLY)

static cuzk_status show_offers(session *self) {
    cuzk_offers offers;
    cuzk_json_writer writer;
    cuzk_status status = cuzk_offers_search(&self->store, &offers);
    if (status == CUZK_OK) status = cuzk_json_writer_open(&writer, CUZK_JSON_COMPACT);
    if (status == CUZK_OK) {
        cuzk_write_offers(writer.json, &offers, limit.value);
        status = cuzk_output(self->report, &writer, CUZK_OK);
    }
    free(offers.at);
    return status;
}
COMMAND(show_offers, WITH_SERVICE)

static cuzk_status show(session *self, cuzk_status (*write)(yajl_gen json, cuzk_store *store)) {
    cuzk_json_writer writer;
    CUZK_TRY(cuzk_json_writer_open(&writer, CUZK_JSON_COMPACT));
    return cuzk_output(self->report, &writer, write(writer.json, &self->store));
}

static cuzk_status confirm(const cuzk_plan *plan) {
    if (yes || !plan->offers.count) return CUZK_OK;
    char answer[16] = "";
    fflush(stdout);
    fprintf(stderr, "Rent %zu, for a fleet total of $%.3f an hour until they are destroyed? [y/N] ", plan->offers.count,
            plan->price_per_hour);
    if (!fgets(answer, sizeof answer, stdin)) fputc('\n', stderr);
    answer[strcspn(answer, " \r\n")] = 0;
    if (strcasecmp(answer, "y") == 0 || strcasecmp(answer, "yes") == 0) return CUZK_OK;
    return CUZK_FAIL(CUZK_ERR_CANCELLED, "nothing was rented: answer yes, or pass --yes");
}

static cuzk_status carry_out(session *self, const cuzk_plan *plan) {
    cuzk_json_writer writer;
    CUZK_TRY(cuzk_json_writer_open(&writer, CUZK_JSON_COMPACT));
    cuzk_write_plan(writer.json, plan, self->fleet);
    CUZK_TRY(cuzk_output(self->report, &writer, CUZK_OK));
    if (!dry_run) {
        CUZK_TRY(confirm(plan));
        CUZK_TRY(cuzk_rent(&self->store, plan));
        if (plan->offers.count) cuzk_log(CUZK_LOG_INFO, NULL, "time limits hold only while 'cuzk fleet serve' runs");
    }
    cuzk_report_flag(self->report, "rented", !dry_run && plan->offers.count);
    return CUZK_OK;
}

static cuzk_status rent(session *self) {
    if (total.given == (self->id_count > 0)) return CUZK_FAIL(CUZK_ERR_INPUT, "give either offers' ids or --total N");
    cuzk_plan plan;
    cuzk_status status = cuzk_rent_plan(&self->store, &plan, &(cuzk_wish){self->ids, self->id_count, total.value});
    if (status == CUZK_OK) status = carry_out(self, &plan);
    free(plan.offers.at);
    return status;
}
COMMAND(rent, WITH_SERVICE)

static cuzk_status list(session *self) {
    CUZK_TRY(cuzk_store_lock(&self->store));
    const cuzk_status status = cuzk_instances_reconcile(&self->store);
    cuzk_store_unlock(&self->store);
    char trouble[CUZK_TEXT_BYTES];
    CUZK_PRINT(trouble, "%s", cuzk_error_message());
    CUZK_TRY(show(self, cuzk_write_instances));
    CUZK_TRY(show(self, cuzk_write_bad_hosts));
    return status == CUZK_OK ? CUZK_OK : CUZK_FAIL(status, "this list is from memory: %s", trouble);
}
COMMAND(list, WITH_SERVICE)

static cuzk_status logs(session *self) {
    cuzk_instance instance;
    char *text = NULL;
    CUZK_TRY(cuzk_instance_find(&self->store, &instance, self->ids[0]));
    CUZK_TRY(cuzk_instance_log(&self->store, &text, &instance));
    if (cuzk_report_is_json(self->report))
        cuzk_report_text(self->report, "log", text);
    else
        cuzk_output_lines(text);
    free(text);
    return CUZK_OK;
}
COMMAND(logs, WITH_STORE)

static cuzk_status destroy(session *self) {
    size_t failures = 0;
    cuzk_report_list(self->report, "destroyed");
    for (size_t i = 0; i < self->id_count; i++) {
        if (cuzk_destroy_by_id(&self->store, self->ids[i]) == CUZK_OK) {
            cuzk_report_count(self->report, NULL, (uint64_t)self->ids[i]);
        } else {
            cuzk_print_error(cuzk_error_message());
            failures++;
        }
    }
    return failures ? CUZK_FAIL(CUZK_ERR_UNAVAILABLE, "%zu of %zu not destroyed", failures, self->id_count) : CUZK_OK;
}
COMMAND(destroy, WITH_SERVICE)

static cuzk_status ban(session *self) {
    CUZK_TRY(cuzk_host_ban(&self->store, self->ids[0], reason));
    return show(self, cuzk_write_bad_hosts);
}
COMMAND(ban, WITH_STORE)

static cuzk_status unban(session *self) {
    CUZK_TRY(cuzk_host_unban(&self->store, self->ids[0]));
    return show(self, cuzk_write_bad_hosts);
}
COMMAND(unban, WITH_STORE)

static const cuzk_option serve_options[] = {
    {"listen", 'l', "ADDRESS", cuzk_read_text, (void *)&listen_text, "the page's HOST:PORT [127.0.0.1:9830]"},
    {0},
};
static const cuzk_option offers_options[] = {{"limit", 'n', "N", cuzk_read_number, &limit, "how many to show [20]"},
                                             {0}};
static const cuzk_option rent_options[] = {
    {"total", 0, "N", cuzk_read_number, &total, "rent the best offers until the fleet has N instances"},
    {"dry-run", 0, NULL, cuzk_read_flag, &dry_run, "show the plan, and rent nothing"},
    {"yes", 'y', NULL, cuzk_read_flag, &yes, "do not ask"},
    {0},
};
static const cuzk_option ban_options[] = {{"reason", 0, "TEXT", cuzk_read_text, (void *)&reason, "why"}, {0}};

static const cuzk_command commands[] = {
    {"fleet status", "FILE", 1, 1, "Show each host's state, proofs an hour and cost a proof",
     "A host that is silent for 5 s is down.", "cuzk fleet status fleet.toml --json", true, .run = run_show_status},
    {"fleet serve",
     "FILE",
     1,
     1,
     "Serve the page, keep HAProxy's server list, and supervise rented workers",
     "Stopping it destroys nothing.",
     "cuzk fleet serve fleet.toml",
     false,
     {serve_options},
     .run = run_serve},
    {"fleet offers",
     "FILE",
     1,
     1,
     "List the machines for rent that fit, by expected cost a proof",
     NULL,
     "cuzk fleet offers fleet.toml -n 5",
     true,
     {offers_options},
     .run = run_show_offers},
    {"fleet rent",
     "FILE [OFFER_ID...]",
     1,
     MAX_IDS + 1,
     "Rent machines, which spends money",
     "It needs vast.max_price_per_hour, and a confirmation or --yes.",
     "cuzk fleet rent fleet.toml --total 2 --dry-run",
     true,
     {rent_options},
     .run = run_rent},
    {"fleet list", "FILE", 1, 1, "List this fleet's instances, and the bad hosts", NULL, "cuzk fleet list fleet.toml",
     true, .run = run_list},
    {"fleet logs", "FILE INSTANCE_ID", 2, 2, "Print the end of a worker's log",
     "If the worker does not answer, this is the last copy that was saved.", "cuzk fleet logs fleet.toml 1234567", true,
     .run = run_logs},
    {"fleet destroy", "FILE INSTANCE_ID...", 2, MAX_IDS + 1, "Destroy instances that carry this fleet's label", NULL,
     "cuzk fleet destroy fleet.toml 1234567", true, .run = run_destroy},
    {"fleet ban",
     "FILE HOST_ID",
     2,
     2,
     "Mark a Vast.ai host as bad",
     "Its offers are left out, and the manager destroys this fleet's instances on it.",
     "cuzk fleet ban fleet.toml 4242 --reason 'drops connections'",
     true,
     {ban_options},
     .run = run_ban},
    {"fleet unban", "FILE HOST_ID", 2, 2, "Take a host off the list of bad hosts", NULL,
     "cuzk fleet unban fleet.toml 4242", true, .run = run_unban},
};

extern const cuzk_command cuzk_command_fleet_worker;

const cuzk_command *const cuzk_commands[] = {
    &commands[0],
    &commands[1],
    &commands[2],
    &commands[3],
    &commands[4],
    &commands[5],
    &commands[6],
    &commands[7],
    &commands[8],
    &cuzk_command_fleet_worker,
    &cuzk_command_manual_part,
    &cuzk_command_completion_part,
    NULL,
};
