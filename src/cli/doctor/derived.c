/* Whether a circuit has a derived key, and what one would gain. */
#include "cli/params/derived.h"
#include "cli/doctor/doctor.h"
#include "cli/params/folder.h"
#include "filecoin/derived.h"

void cuzk_doctor_check_derived(cuzk_doctor *doctor, cuzk_circuit_id id) {
    const cuzk_config *config = doctor->config;
    const char *name = cuzk_circuit_describe(id)->name;
    const cuzk_derived_survey key = cuzk_derived_survey_of(config, id);
    const cuzk_folder_option folder = cuzk_folder_option_for(config->params_dir);
    if (*key.fault) {
        char fix[sizeof folder.text + 128];
        snprintf(fix, sizeof fix, "delete that file, and run: cuzk params derive %s %s", name, folder.text);
        cuzk_doctor_say(doctor, CUZK_WARNING, "derived", fix, "%s is proved with its stock key: %s", name, key.fault);
    } else if (key.present) {
        cuzk_doctor_say(doctor, CUZK_FINE, "derived", NULL, "%s has a derived key%s", name,
                        config->engine.derived ? "" : ", which is not used, since srs.derived is false");
    } else if (cuzk_gains_by_deriving(id) && config->engine.derived) {
        cuzk_doctor_say(doctor, CUZK_FINE, "derived", NULL,
                        "%s has no derived key. One would save a third of the transforms, and 30%% or more of the "
                        "largest sum: see cuzk params derive",
                        name);
    }
}
