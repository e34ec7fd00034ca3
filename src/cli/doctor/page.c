/* The page that `--report` writes, in Markdown. It is meant for strangers, so it is made from figures and our own
 * words: no path, address, host name or card's UUID. */
#include "base/file.h"
#include "base/limits.h"
#include "base/numbers.h"
#include "base/units.h"
#include "cli/doctor/doctor.h"
#include "commit.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#define HEADING "# cuzk doctor\n"

/* Grows the span to cover each place where `needle` stands in `text`. */
static void cover(const char **start, const char **end, const char *text, const char *needle) {
    for (const char *found = text; *needle && (found = strstr(found, needle)); found++) {
        if (!*start || found < *start) *start = found;
        if (!*end || found + strlen(needle) > *end) *end = found + strlen(needle);
    }
}

/* A path may have spaces in it, so all goes from the first word that names a place to the last. */
static void write_without_places(FILE *page, const char *message, const cuzk_config *config) {
    const char *const places[] = {"/", config->params_dir, config->cache_dir, config->listen.host};
    const char *start = NULL, *end = NULL;
    for (size_t i = 0; i < CUZK_COUNT_OF(places); i++)
        cover(&start, &end, message, places[i]);
    if (!start) {
        cuzk_write_escaped(page, message, false);
        return;
    }
    while (start > message && start[-1] != ' ')
        start--;
    char before[CUZK_FAILURE_BYTES];
    snprintf(before, sizeof before, "%.*s", (int)(start - message), message);
    cuzk_write_escaped(page, before, false);
    fputs("[withheld]", page);
    cuzk_write_escaped(page, end + strcspn(end, " "), false);
}

static void write_processor(FILE *page) {
    static const char label[] = "model name\t: ";
    uint8_t *about = NULL;
    size_t length = 0;
    const char *line = cuzk_file_read(&about, &length, "/proc/cpuinfo", 16 * CUZK_MIB) == CUZK_OK
                           ? strstr((const char *)about, label)
                           : NULL;
    const char *model = line ? line + strlen(label) : "unknown";
    fprintf(page, "| Processor | %.*s |\n", (int)strcspn(model, "\n"), model);
    free(about);
}

static void write_disk(FILE *page, const cuzk_doctor *doctor) {
    const cuzk_key_facts *keys = doctor->facts.keys;
    unsigned largest = 0;
    for (unsigned i = 0; i < CUZK_CIRCUITS; i++)
        if (keys[i].bytes > keys[largest].bytes) largest = i;
    const cuzk_key_file_path path = cuzk_key_path_in(doctor->config->params_dir, cuzk_circuit_at(largest), "params");
    cuzk_disk_reading reading;
    const cuzk_status status = keys[largest].bytes ? cuzk_disk_measure(&reading, path.text)
                                                   : CUZK_FAIL(CUZK_ERR_KEY, "there is no key to read");
    if (status == CUZK_OK) {
        fprintf(page, "| Disk | %.2f GB/s, over %s of a key |\n", (double)reading.bytes / reading.seconds / 1e9,
                cuzk_format_size(reading.bytes).text);
        return;
    }
    fprintf(page, "| Disk | not measured: %s |\n", cuzk_error_message());
}

static void write_machine(FILE *page, const cuzk_doctor *doctor) {
    const cuzk_doctor_facts *facts = &doctor->facts;
    const cuzk_limits limits = cuzk_limits_read();
    struct utsname system = {0};
    uname(&system);
    fputs("| | |\n|---|---|\n| cuzk | " CUZK_VERSION ", commit " CUZK_COMMIT " |\n", page);
    fprintf(page, "| System | %s %s, %s |\n", system.sysname, system.release, system.machine);
    write_processor(page);
    fprintf(page, "| CPUs that cuzk may use | %u |\n", limits.threads);
    fprintf(page, "| RAM | %s; cuzk may use %s, and its budget is %s |\n", cuzk_format_size(limits.ram_bytes).text,
            cuzk_format_size(limits.memory_bytes).text, cuzk_format_size(facts->budget_bytes).text);
    write_disk(page, doctor);
    fprintf(page, "| NVIDIA's driver | %s |\n", *facts->driver ? facts->driver : "none");
    fprintf(page, "| Findings | %s |\n", *facts->troubles ? facts->troubles : "no warning and no problem");
}

static void write_cards(FILE *page, const cuzk_doctor *doctor) {
    const cuzk_doctor_facts *facts = &doctor->facts;
    fputs("\n## Cards\n\n", page);
    fputs(facts->card_count ? "| GPU | Name | VRAM for cuzk | Free | Bus |\n|---|---|---|---|---|\n"
                            : "None is in use.\n",
          page);
    for (const cuzk_card_facts *card = facts->cards; card < facts->cards + facts->card_count; card++) {
        fprintf(page, "| %d | ", card->ordinal);
        cuzk_write_escaped(page, card->name, false);
        fprintf(page, " | %s | %s | ", cuzk_format_size(card->vram_bytes).text,
                cuzk_format_size(card->free_vram_bytes).text);
        if (card->bus_gigabytes_per_second > 0)
            fprintf(page, "%.1f GB/s |\n", card->bus_gigabytes_per_second);
        else
            fputs("not measured |\n", page);
    }
}

static void write_seconds(FILE *page, bool known, double seconds) {
    if (known) fprintf(page, " %.3f", seconds);
    fputs(" |", page);
}

static void write_key(FILE *page, const cuzk_doctor *doctor, unsigned index) {
    static const char *const results[] = {
        [CUZK_SAMPLE_NOT_TRIED] = "not tried", [CUZK_SAMPLE_PROVED] = "proved", [CUZK_SAMPLE_FAILED] = "failed"};
    const cuzk_key_facts *key = &doctor->facts.keys[index];
    const bool proved = key->sample == CUZK_SAMPLE_PROVED;
    fprintf(page, "| %s | %s | %s |", cuzk_circuit_describe(cuzk_circuit_at(index))->name,
            cuzk_key_state_name(key->state), results[key->sample]);
    write_seconds(page, proved, key->timings.seconds);
    for (cuzk_stage stage = 0; stage < CUZK_STAGES; stage++)
        if (cuzk_stage_is_told(stage, doctor->daemon)) write_seconds(page, proved, key->timings.stage_seconds[stage]);
    if (doctor->daemon) write_seconds(page, proved, key->timings.device_seconds);
    fputc('\n', page);
}

static void write_keys(FILE *page, const cuzk_doctor *doctor) {
    fputs("\n## Keys\n\nOne sample with each, in seconds. A stage is summed over the partitions, which overlap.\n",
          page);
    if (doctor->daemon)
        fputs("A running daemon proved them. Stop it to get every stage, and the rate of the bus.\n", page);
    fputs("\n| Circuit | Key | Sample | total |", page);
    unsigned columns = 4 + (doctor->daemon != NULL);
    for (cuzk_stage stage = 0; stage < CUZK_STAGES; stage++) {
        if (!cuzk_stage_is_told(stage, doctor->daemon)) continue;
        fprintf(page, " %s |", cuzk_stage_name(stage));
        columns++;
    }
    fputs(doctor->daemon ? " device |\n|" : "\n|", page);
    for (unsigned i = 0; i < columns; i++)
        fputs("---|", page);
    fputc('\n', page);
    for (unsigned i = 0; i < CUZK_CIRCUITS; i++)
        if (doctor->facts.keys[i].state > CUZK_KEY_VK_ONLY) write_key(page, doctor, i);
}

static void write_outcome(FILE *page, const cuzk_doctor *doctor) {
    const cuzk_key_facts *keys = doctor->facts.keys;
    bool any = false;
    fputs("\nPublished keys that proved:", page);
    for (unsigned i = 0; i < CUZK_CIRCUITS; i++) {
        if (!keys[i].verified_under_published_key) continue;
        fprintf(page, "%s %s", any ? "," : "", cuzk_circuit_describe(cuzk_circuit_at(i))->name);
        any = true;
    }
    fputs(any ? "\n" : " none\n", page);
    for (unsigned i = 0; i < CUZK_CIRCUITS; i++) {
        if (!*keys[i].failure) continue;
        fprintf(page, "\n    %s: ", cuzk_circuit_describe(cuzk_circuit_at(i))->name);
        write_without_places(page, keys[i].failure, doctor->config);
        fputc('\n', page);
    }
}

cuzk_status cuzk_doctor_check_page_path(const char *path) {
    struct stat about;
    const bool exists = stat(path, &about) == 0;
    if (exists && S_ISDIR(about.st_mode)) return CUZK_FAIL(CUZK_ERR_INPUT, "%s is a folder: name a file", path);
    if (!exists || !S_ISREG(about.st_mode) || about.st_size == 0) return cuzk_output_check(path);
    uint8_t *text = NULL;
    size_t length = 0;
    const bool is_page = cuzk_file_read(&text, &length, path, CUZK_MIB) == CUZK_OK &&
                         strncmp((const char *)text, HEADING, strlen(HEADING)) == 0;
    free(text);
    if (!is_page) return CUZK_FAIL(CUZK_ERR_INPUT, "%s is not an earlier report, and is left as it is", path);
    return cuzk_output_check(path);
}

cuzk_status cuzk_doctor_write_page(const cuzk_doctor *doctor, const char *path) {
    char *text = NULL;
    size_t length = 0;
    FILE *page = open_memstream(&text, &length);
    if (!page) return CUZK_OUT_OF_MEMORY();
    fputs(HEADING "\n", page);
    write_machine(page, doctor);
    write_cards(page, doctor);
    write_keys(page, doctor);
    write_outcome(page, doctor);
    const cuzk_status status = fclose(page) == 0 ? cuzk_file_replace(path, text, length) : CUZK_OUT_OF_MEMORY();
    free(text);
    return status;
}
