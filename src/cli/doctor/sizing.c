/* Whether the machine is large enough for its keys, by the layout that the daemon itself would choose. */
#include "base/units.h"
#include "cli/doctor/doctor.h"
#include "cli/params/derived.h"

static void judge(cuzk_doctor *doctor, const char *name, const cuzk_sizing *sizing) {
    const cuzk_size_text read = cuzk_format_size(sizing->disk_bytes_per_proof);
    if (!sizing->fits)
        cuzk_doctor_say(
            doctor, CUZK_PROBLEM, "size",
            "raise gpus.vram_limit or memory.total_budget, or prove it elsewhere; cuzk plan tries other sizes", "%s",
            sizing->reason);
    else if (sizing->disk_bytes && doctor->config->engine.dev_keys)
        cuzk_doctor_say(doctor, CUZK_PROBLEM, "size",
                        "write it to disk with cuzk setup, or give the daemon more memory",
                        "%s lacks %s of memory, since a key from a seed has no file to be read from", name,
                        cuzk_format_size(sizing->disk_bytes).text);
    else if (sizing->rereads)
        cuzk_doctor_say(doctor, CUZK_WARNING, "size",
                        "give the daemon more RAM; cuzk plan --ram SIZE says what that would do",
                        "%s fits, but each proof reads %s from disk, part of it many times over", name, read.text);
    else
        cuzk_doctor_say(doctor, CUZK_FINE, "size", NULL,
                        "%s fits, with %s in VRAM and %s in RAM; each proof reads %s from disk", name,
                        cuzk_format_size(sizing->vram_bytes).text, cuzk_format_size(sizing->ram_bytes).text, read.text);
}

cuzk_status cuzk_doctor_check_sizes(cuzk_doctor *doctor, const cuzk_selection *selection, bool is_named) {
    const cuzk_hardware *hardware = &doctor->hardware;
    cuzk_key_sizes sizes;
    cuzk_sizings sizings;
    if (!doctor->knows_devices || !doctor->facts.budget_bytes) return CUZK_OK;
    const cuzk_selection derived = cuzk_derived_in_use(doctor->config, selection);
    CUZK_TRY(cuzk_key_sizes_find(&sizes, selection->has, derived.has, is_named, cuzk_hardware_backend(hardware),
                                 hardware->batch_affine));
    CUZK_TRY(cuzk_hardware_size_up(&sizings, hardware, &doctor->config->engine, &sizes));
    for (unsigned i = 0; i < sizes.asked_count; i++)
        judge(doctor, cuzk_circuit_describe(sizes.at[i].id)->name, &sizings.at[i]);
    return CUZK_OK;
}
