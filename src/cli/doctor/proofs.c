/* The keys, and a sample proved with each. */
#include "base/units.h"
#include "cli/doctor/doctor.h"
#include "cli/kit/bar.h"
#include "cli/params/folder.h"
#include "cli/prover.h"
#include "filecoin/sample.h"

enum { SAMPLE_SEED = 1 };

#define ACCESS_FIX "run this as the daemon's user, and let that user read the keys and enter each folder above them"

static bool check_key(cuzk_doctor *doctor, const cuzk_key_survey *key, const char *name, bool required) {
    const cuzk_folder_option folder = cuzk_folder_option_for(doctor->config->params_dir);
    char fix[sizeof folder.text + 64];
    snprintf(fix, sizeof fix, "cuzk params fetch %s%s %s", name, key->state > CUZK_KEY_VK_ONLY ? " --replace" : "",
             folder.text);
    if (key->state == CUZK_KEY_PUBLISHED)
        cuzk_doctor_say(doctor, CUZK_FINE, "keys", NULL, "%s is the published key, %s", name,
                        cuzk_format_size(key->bytes).text);
    else if (key->state == CUZK_KEY_DEVELOPMENT)
        cuzk_doctor_say(doctor, key->usable ? CUZK_WARNING : CUZK_PROBLEM, "keys", fix,
                        "%s is not the published key, so %s", name,
                        key->usable ? "no chain accepts its proofs" : "it is refused without --allow-dev-params");
    else if (key->state == CUZK_KEY_UNREADABLE)
        cuzk_doctor_say(doctor, CUZK_PROBLEM, "keys", ACCESS_FIX, "%s: %s", name, key->fault);
    else if (key->state == CUZK_KEY_DAMAGED)
        cuzk_doctor_say(doctor, CUZK_PROBLEM, "keys", fix, "%s: %s", name, key->fault);
    else if (required)
        cuzk_doctor_say(doctor, CUZK_PROBLEM, "keys", fix, "%s has no %s file in %s", name,
                        cuzk_names_srs(name) ? ".srs" : ".params", doctor->config->params_dir);
    return key->usable;
}

/* Most provers never aggregate, so unless the SRS was asked about, a fault in it is only a warning. */
static void check_srs(cuzk_doctor *doctor, bool required) {
    const cuzk_key_survey srs = cuzk_srs_survey_of(doctor->config);
    if (required || srs.usable)
        check_key(doctor, &srs, CUZK_SRS_NAME, required);
    else if (srs.state != CUZK_KEY_MISSING)
        cuzk_doctor_say(doctor, CUZK_WARNING, "keys", "if you aggregate, run: cuzk doctor " CUZK_SRS_NAME,
                        CUZK_SRS_NAME ", which only aggregates need, cannot be used: %s",
                        *srs.fault ? srs.fault : "it is not the published key");
}

/* The thread's error message is the finding. */
static void say_where_to_get_keys(cuzk_doctor *doctor) {
    const char *elsewhere = cuzk_key_folder_elsewhere(doctor->config->params_dir);
    const cuzk_folder_option folder = cuzk_folder_option_for(elsewhere ? elsewhere : doctor->config->params_dir);
    char fix[sizeof folder.text + 128];
    snprintf(fix, sizeof fix, "%s %s",
             elsewhere ? "another folder has keys: make it srs.param_cache, or pass"
                       : "set srs.param_cache to Curio's folder of keys, or run: cuzk params fetch 32g",
             folder.text);
    cuzk_doctor_say(doctor, CUZK_PROBLEM, "keys", fix, "%s", cuzk_error_message());
}

static bool check_folder(cuzk_doctor *doctor) {
    const cuzk_status status = cuzk_key_folder_check(doctor->config->params_dir);
    if (status == CUZK_ERR_NOT_FOUND)
        say_where_to_get_keys(doctor);
    else if (status != CUZK_OK)
        cuzk_doctor_say(doctor, CUZK_PROBLEM, "keys", "check srs.param_cache; " ACCESS_FIX, "%s", cuzk_error_message());
    return status == CUZK_OK;
}

void cuzk_doctor_check_keys(cuzk_doctor *doctor, const cuzk_workers *workers, cuzk_selection *selection,
                            bool required) {
    const cuzk_config *config = doctor->config;
    if (config->engine.dev_keys) {
        cuzk_doctor_say(doctor, CUZK_WARNING, "keys", "remove srs.dev_keys before Curio uses this daemon",
                        "keys are made from a seed, and no chain accepts their proofs");
        if (required) return;
        *selection = (cuzk_selection){0};
        selection->has[cuzk_circuit_index((cuzk_circuit_id){CUZK_KIND_WINDOW_POST, CUZK_SIZE_2K})] = true;
        return;
    }
    if (!check_folder(doctor)) {
        *selection = (cuzk_selection){0};
        return;
    }
    if (selection->has_srs) check_srs(doctor, required);
    bool any = false;
    for (unsigned i = 0; i < CUZK_CIRCUITS; i++) {
        if (!selection->has[i]) continue;
        const cuzk_circuit_id id = cuzk_circuit_at(i);
        const cuzk_key_survey key = cuzk_key_survey_of(workers, config, id);
        cuzk_key_facts *facts = &doctor->facts.keys[i];
        *facts = (cuzk_key_facts){.state = key.state, .bytes = key.bytes};
        snprintf(facts->failure, sizeof facts->failure, "%s", key.fault);
        any |= key.state > CUZK_KEY_VK_ONLY;
        selection->has[i] =
            check_key(doctor, &key, cuzk_circuit_describe(id)->name, required || config->engine.preload[i]);
        if (key.usable) cuzk_doctor_check_derived(doctor, id);
    }
    if (any || required) return;
    cuzk_error_set("there are no keys in %s", config->params_dir);
    say_where_to_get_keys(doctor);
}

/* A daemon may have other keys than these settings name, so its word is not taken. */
static cuzk_status verify(const cuzk_workers *workers, bool *published, const cuzk_config *config,
                          const cuzk_request *request, const cuzk_outcome *outcome) {
    cuzk_claim *claim = NULL;
    cuzk_vk *vk = NULL;
    bool accepted = false;
    CUZK_TRY(cuzk_claim_decode(workers, &claim, request));
    cuzk_status status = cuzk_vk_load(workers, &vk, config->params_dir, cuzk_claim_circuit(claim));
    if (status == CUZK_OK) {
        *published = cuzk_vk_is_published(vk, cuzk_circuit_describe(cuzk_claim_circuit(claim)));
        status = cuzk_claim_verify(workers, &accepted, claim, vk, (cuzk_bytes){outcome->proof, outcome->proof_bytes});
    }
    cuzk_vk_free(vk);
    cuzk_claim_free(claim);
    return status == CUZK_OK && !accepted ? CUZK_ERR_KEY : status;
}

static const char *remedy(const cuzk_prover *prover, cuzk_status status) {
    if (status == CUZK_ERR_MEMORY) return "free host or GPU memory, or raise memory.total_budget or gpus.vram_limit";
    if (prover->address) return "see that the daemon has these settings and can read the keys; run: cuzk params check";
    return "run: cuzk params check. If the files are right, look for Xid errors in dmesg and try --portable; "
           "if that fails too, report this output as a bug";
}

static void prove_sample(cuzk_doctor *doctor, const cuzk_workers *workers, const cuzk_prover *prover,
                         cuzk_circuit_id id) {
    const char *name = cuzk_circuit_describe(id)->name;
    cuzk_owned_request sample = {0};
    cuzk_outcome outcome = {0};
    bool published = false;
    cuzk_bar_start(name, prover->engine ? 1 : 0);
    cuzk_status status = cuzk_sample_make(workers, &sample, id, SAMPLE_SEED, 0);
    sample.request.request_id = "doctor";
    sample.request.priority = CUZK__V1__PRIORITY__LOW; /* real work goes first */
    if (status == CUZK_OK) status = cuzk_prover_prove(prover, &outcome, &sample.request);
    if (status == CUZK_OK && !doctor->config->engine.dev_keys)
        status = verify(workers, &published, doctor->config, &sample.request, &outcome);
    cuzk_bar_stop();
    cuzk_owned_request_free(&sample);
    cuzk_key_facts *facts = &doctor->facts.keys[cuzk_circuit_index(id)];
    if (doctor->config->engine.dev_keys) facts->state = CUZK_KEY_DEVELOPMENT;
    facts->sample = status == CUZK_OK ? CUZK_SAMPLE_PROVED : CUZK_SAMPLE_FAILED;
    facts->verified_under_published_key = status == CUZK_OK && published;
    facts->timings = outcome.timings;
    if (status != CUZK_OK) snprintf(facts->failure, sizeof facts->failure, "%s", cuzk_error_message());
    if (status != CUZK_OK)
        cuzk_doctor_say(doctor, CUZK_PROBLEM, "proof", remedy(prover, status), "%s: %s", name, cuzk_error_message());
    else
        cuzk_doctor_say(doctor, CUZK_FINE, "proof", NULL, "%s: a sample was proved%s in %.1f s, and verifies under %s",
                        name, prover->address ? " by the daemon" : "", outcome.timings.seconds,
                        published ? "the published key, so this circuit is mainnet's" : "the development key");
}

void cuzk_doctor_prove(cuzk_doctor *doctor, const cuzk_workers *workers, const cuzk_selection *selection) {
    const cuzk_address_text address = cuzk_address_format(&doctor->config->listen);
    cuzk_prover prover = {.address = doctor->daemon ? address.text : NULL};
    bool any = false;
    for (unsigned i = 0; i < CUZK_CIRCUITS; i++)
        any |= selection->has[i];
    if (!any) return;
    if (!doctor->can_prove) {
        cuzk_doctor_say(doctor, CUZK_WARNING, "proof", "see to the findings above", "no sample was proved");
        return;
    }
    if (!doctor->daemon && cuzk_prover_start(&prover, doctor->config) != CUZK_OK) {
        cuzk_doctor_say(doctor, CUZK_PROBLEM, "proof", "the daemon would not start either, until this is put right",
                        "%s", cuzk_error_message());
    } else {
        cuzk_prover_show_progress(&prover);
        /* WinningPoSt is last in the numbering, and the quickest. */
        for (unsigned i = CUZK_CIRCUITS; i--;)
            if (selection->has[i]) prove_sample(doctor, workers, &prover, cuzk_circuit_at(i));
    }
    cuzk_prover_close(&prover);
}
