#include "support/check.h"

#include "base/file.h"
#include "base/numbers.h"
#include "config/config.h"
#include "support/scratch.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static cuzk_config config, expected;

static cuzk_status read_text(const char *text) {
    const char *path = scratch_path("cuzk.toml");
    assert_ok(cuzk_file_replace(path, text, strlen(text)));
    cuzk_config_defaults(&config);
    return cuzk_config_read(&config, path);
}

static void assert_note(unsigned index, const char *start, const char *end) {
    assert_true(index < config.note_count);
    const char *note = config.notes[index];
    if (strncmp(note, start, strlen(start)) != 0 || strcmp(note + strlen(note) - strlen(end), end) != 0)
        fail_msg("note %u is \"%s\"", index, note);
}

static void every_key_of_the_rust_daemon_acts_or_is_named(void **state) {
    (void)state;
    assert_ok(read_text("[daemon]\nlisten = \"127.0.0.1:9820\"\nstatus_listen = \"\"\n"
                        "[srs]\nparam_cache = \"/var/params\"\npreload = [\"porep-32g\"]\n"
                        "[memory]\ntotal_budget = \"400GiB\"\nsafety_margin = \"0\"\neviction_min_idle = \"90\"\n"
                        "pinned_budget = \"50GiB\"\nworking_memory_budget = \"80GiB\"\n"
                        "[gpus]\ndevices = [1, 0, 0]\ngpu_threads = 32\ngpu_workers_per_device = 2\n"
                        "[scheduler]\nmax_batch_size = 3\nmax_batch_wait_ms = 2_500\nsort_by_type = true\n"
                        "[synthesis]\nthreads = 12\npartition_workers = 7\n"
                        "[pipeline]\nenabled = false\nsynthesis_lookahead = 1\nslot_size = 0\n"
                        "synthesis_concurrency = 4\nmax_parallel_synthesis = 6\nmax_gpu_queue_depth = 8\n"
                        "[logging]\nlevel = \"debug\"\nformat = \"json\"\n"));
    const cuzk_engine_settings engine = cuzk_config_engine(&config);
    assert_string_equal(cuzk_address_format(&config.listen).text, "127.0.0.1:9820");
    assert_string_equal(config.status_listen.host, "");
    assert_string_equal(engine.params_dir, "/var/params");
    for (unsigned i = 0; i < CUZK_CIRCUITS; i++)
        assert_int_equal(engine.preload[i], i == cuzk_circuit_index((cuzk_circuit_id){CUZK_KIND_POREP, CUZK_SIZE_32G}));
    assert_int_equal(engine.budget_bytes, 400 * CUZK_GIB);
    assert_int_equal(engine.safety_margin_bytes, 0);
    assert_true(engine.eviction_min_idle_seconds == 90 && engine.max_batch_wait_seconds == 2.5 && !engine.pipeline);
    assert_int_equal(config.devices.ordinal_count, 3);
    assert_memory_equal(config.devices.ordinals, ((int[]){1, 0, 0}), 3 * sizeof(int));
    assert_int_equal(engine.max_batch_size, 3);
    assert_int_equal(engine.threads, 12);
    assert_int_equal(engine.max_parallel_decodes, 4);
    assert_int_equal(engine.max_parallel_synthesis, 6);
    assert_int_equal(engine.max_gpu_queue_depth, 8);
    assert_true(config.log_level == CUZK_LOG_DEBUG && config.log_format == CUZK_LOG_JSON);

    static const char *const named[][2] = {
        {"memory.pinned_budget has no effect", "line 11)"},
        {"memory.working_memory_budget has no effect", "line 12)"},
        {"gpus.gpu_threads has no effect", "line 15)"},
        {"gpus.gpu_workers_per_device has no effect", "line 16)"},
        {"scheduler.sort_by_type has no effect", "line 20)"},
        {"synthesis.partition_workers has no effect", "line 23)"},
        {"pipeline.synthesis_lookahead has no effect", "line 26)"},
        {"pipeline.slot_size has no effect", "line 27)"},
    };
    assert_int_equal(config.note_count, CUZK_COUNT_OF(named));
    for (unsigned i = 0; i < CUZK_COUNT_OF(named); i++)
        assert_note(i, named[i][0], named[i][1]);
}

static void our_own_keys_act(void **state) {
    (void)state;
    assert_ok(read_text("daemon = {socket_mode = '0660', allow = ['10.0.0.0/8', '::1'], max_connections = 9, "
                        "idle_timeout = '1h30m', read_timeout = 2.5}\n"
                        "tls = {certificate = 'a', key = 'b', client_ca = 'c'}\n"
                        "srs = {preload_winning = false, allow_dev_params = true, dev_keys = 0, cache_dir = 'd', "
                        "derived = false}\n"
                        "gpus = {backend = 'cpu', vram_limit = '1.5GiB', portable = true, max_failures = 7, "
                        "set_aside = '2m'}\n"
                        "scheduler = {max_queued_jobs = 5, max_queued_bytes = '64 GB', result_ttl = '3s', "
                        "watchdog = '4s'}\n"));
    const cuzk_engine_settings *engine = &config.engine;
    assert_int_equal(config.note_count, 0);
    assert_true(config.socket_mode == 0660 && config.allow.count == 2 && config.max_connections == 9);
    assert_true(config.idle_timeout_seconds == 5400 && config.read_timeout_seconds == 2.5);
    assert_true(config.tls.certificate[0] == 'a' && config.tls.key[0] == 'b' && config.tls.client_ca[0] == 'c');
    assert_true(!engine->preload_winning && engine->allow_dev_params && engine->dev_keys && engine->dev_seed == 0);
    assert_false(engine->derived);
    assert_true(config.devices.choice == CUZK_CHOOSE_CPU && config.devices.portable);
    assert_int_equal(config.devices.vram_limit, 3 * CUZK_GIB / 2);
    assert_true(engine->max_device_failures == 7 && engine->set_aside_seconds == 120);
    assert_true(engine->max_queued_jobs == 5 && engine->max_queued_bytes == 64000000000);
    setenv("CACHE_DIRECTORY", "e", 1);
    cuzk_config_read_environment(&config);
    assert_string_equal(cuzk_config_engine(&config).cache_dir, "d");
    assert_true(engine->result_ttl_seconds == 3 && engine->watchdog_seconds == 4);
    assert_ok(read_text("gpus.vram_limit = 'All'"));
    assert_int_equal(config.devices.vram_limit, CUZK_VRAM_ALL);
}

static void a_flag_takes_a_value_as_the_file_has_it(void **state) {
    (void)state;
    static const char *const lists[] = {"wpost-2k,snap-2k", "[\"wpost-2k\", \"snap-2k\"]",
                                        " [ 'wpost-2k',\n'snap-2k', ]", "[wpost-2k,snap-2k]"};
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++) {
        cuzk_config_defaults(&config);
        assert_ok(cuzk_config_set(&config, "srs.preload", lists[i]));
        assert_true(config.engine.preload[cuzk_circuit_index((cuzk_circuit_id){CUZK_KIND_WINDOW_POST, CUZK_SIZE_2K})]);
        assert_true(config.engine.preload[cuzk_circuit_index((cuzk_circuit_id){CUZK_KIND_SNAP, CUZK_SIZE_2K})]);
    }
    assert_ok(cuzk_config_set(&config, "gpus.devices", "[0, 2]"));
    assert_true(config.devices.ordinal_count == 2 && config.devices.ordinals[1] == 2);
    assert_ok(cuzk_config_set(&config, "gpus.devices", "[]"));
    assert_int_equal(config.devices.ordinal_count, 0);
    assert_fails(cuzk_config_set(&config, "gpus.devices", "[0, 2"), CUZK_ERR_INPUT, "[0");
    assert_ok(cuzk_config_set(&config, "daemon.state_dir", "\"/a b\""));
    assert_string_equal(config.state_dir, "/a b");
    assert_ok(cuzk_config_set(&config, "synthesis.sealing_nice", "19"));
    assert_int_equal(config.engine.sealing_nice, 19);
    assert_fails(cuzk_config_set(&config, "synthesis.sealing_nice", "20"), CUZK_ERR_INPUT, "0 to 19");
}

static void unknown_keys_are_named(void **state) {
    (void)state;
    assert_ok(read_text("listen = ':1'\n[memory]\nbudget = '1GiB'\n[[pools]]\nsize = 1\n"));
    assert_int_equal(config.note_count, 3);
    assert_note(0, "listen is not a known key; did you mean daemon.listen?", "line 1)");
    assert_note(1, "memory.budget is not a known key", "line 3)");
    assert_note(2, "pools[0].size is not a known key", "line 5)");
    assert_string_equal(cuzk_address_format(&config.listen).text, CUZK_DEFAULT_LISTEN);
}

static void a_bad_value_gives_its_line(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"[memory]\n\ntotal_budget = '1,5GiB'", "cuzk.toml: line 3: memory.total_budget: \"1,5GiB\" is not a size"},
        {"[memory]\ntotal_budget = 64", "line 2: memory.total_budget: \"64\" is only 64 B: write a unit"},
        {"[memory]\ntotal_budget = 64GiB", "line 2, column 18"},
        {"memory.eviction_min_idle = 'soon'", "line 1: memory.eviction_min_idle: \"soon\" is not a duration"},
        {"synthesis.threads = -1", "synthesis.threads: \"-1\" is not a whole number"},
        {"synthesis.threads = 1.5", "synthesis.threads: \"1.5\" is not a whole number"},
        {"synthesis.threads = [1]", "not a list"},
        {"scheduler.max_queued_jobs = 0", "from 1 to"},
        {"pipeline.enabled = 'maybe'", "is not true or false"},
        {"gpus.devices = [0, 'one']", "gpus.devices: \"one\""},
        {"gpus.devices = [0,0,0,0, 0,0,0,0, 0,0,0,0, 0,0,0,0, 0]", "more than 16 devices"},
        {"gpus.backend = 'opencl'", "gpus.backend"},
        {"srs.preload = ['porep-33g']", "porep-33g"},
        {"srs.param_cache = \"/a\\u0000b\"", "zero byte"},
        {"daemon.listen = 9820", "is not an address"},
        {"daemon.status_listen = 'unix:///a'", "not a TCP address"},
        {"daemon.socket_mode = 0o660", "in quotes"},
        {"daemon.allow = ['10.0.0.0/33']", "is not a network"},
        {"daemon.read_timeout = '0s'", "too short"},
        {"daemon.max_request_bytes = '2GiB'", "is not from 128MiB to 1GiB"},
        {"daemon.max_request_bytes = 0", "is not from 128MiB to 1GiB"},
        {"logging.level = 'loud'", "logging.level"},
        {"[gpus]\n[gpus]", "line 2"},
    };
    for (size_t i = 0; i < CUZK_COUNT_OF(cases); i++)
        assert_fails(read_text(cases[i][0]), CUZK_ERR_INPUT, cases[i][1]);
}

static void a_file_saved_on_windows_reads_the_same(void **state) {
    (void)state;
    assert_ok(read_text("\xef\xbb\xbf[memory]\r\n\ttotal_budget = \"2GiB\" # all of it\r\n\r\nspare = 1"));
    assert_int_equal(config.engine.budget_bytes, 2 * CUZK_GIB);
    assert_note(0, "memory.spare", "line 4)");
    assert_ok(read_text(""));
    assert_ok(read_text("\xef\xbb\xbf"));
}

static void a_named_file_must_exist(void **state) {
    (void)state;
    assert_fails(cuzk_config_read(&config, scratch_path("absent.toml")), CUZK_ERR_NOT_FOUND, "absent.toml");
}

static void flags_beat_the_file_and_rust_log_beats_both(void **state) {
    (void)state;
    assert_ok(read_text("logging.level = 'error'\ngpus.devices = [5, 6, 7]"));
    assert_ok(cuzk_config_set(&config, "gpus.devices", "0, 1"));
    assert_true(config.devices.ordinal_count == 2 && config.devices.ordinals[1] == 1);
    assert_fails(cuzk_config_set(&config, "gpus.count", "1"), CUZK_ERR_INPUT, "gpus.count is not a known key");
    assert_ok(cuzk_config_set(&config, "logging.level", "warn"));

    setenv("CACHE_DIRECTORY", "/var/cache/cuzk", 1);
    setenv("RUST_LOG", "", 1);
    cuzk_config_read_environment(&config);
    assert_int_equal(config.log_level, CUZK_LOG_WARN);
    setenv("RUST_LOG", "h2=warn,cuzk_core=debug", 1);
    setenv("CUZK_GPU_THREADS", "8", 1);
    cuzk_config_read_environment(&config);
    assert_int_equal(config.log_level, CUZK_LOG_DEBUG);
    assert_string_equal(config.cache_dir, "/var/cache/cuzk");
    assert_note(0, "CUZK_GPU_THREADS has no effect", "");
}

/* Makes each "#key = value" of the sample a setting, and checks that the manual has a row for that key. */
static void uncomment(char *sample, const char *manual) {
    const char *table = "";
    for (char *line = sample; *line; line = strchr(line, '\n') + 1) {
        if (line[0] == '[') table = line + 1;
        if (line[0] != '#' || !islower((unsigned char)line[1])) continue;
        line[0] = ' ';
        char row[96];
        snprintf(row, sizeof row, "| `%.*s.%.*s` |", (int)strcspn(table, "]"), table, (int)strcspn(line + 1, " "),
                 line + 1);
        if (!strstr(manual, row)) fail_msg("docs/configuration.md has no row %s", row);
    }
}

static void the_sample_shows_the_true_defaults(void **state) {
    (void)state;
    uint8_t *sample, *manual;
    size_t length;
    assert_ok(cuzk_file_read(&sample, &length, "packaging/cuzk.toml", CUZK_MIB));
    assert_ok(cuzk_file_read(&manual, &length, "docs/configuration.md", CUZK_MIB));
    assert_ok(read_text((char *)sample));
    assert_int_equal(config.note_count, 0);
    assert_string_equal(cuzk_address_format(&config.listen).text, CUZK_DEFAULT_LISTEN);
    assert_string_equal(config.params_dir, CUZK_DEFAULT_PARAMS_DIR);

    /* Reading it over the result leaves the padding alone, so the bytes can be compared. */
    memcpy(&expected, &config, sizeof config);
    expected.engine.safety_margin_is_set = true;
    uncomment((char *)sample, (char *)manual);
    assert_ok(cuzk_file_replace(scratch_path("all.toml"), sample, strlen((char *)sample)));
    assert_ok(cuzk_config_read(&config, scratch_path("all.toml")));
    assert_int_equal(config.note_count, 0);
    assert_memory_equal(&config.socket_mode, &expected.socket_mode, sizeof config - offsetof(cuzk_config, socket_mode));
    free(sample);
    free(manual);
}

static void a_client_finds_the_daemon_where_the_file_puts_it(void **state) {
    (void)state;
    cuzk_address found;
    const char *usual = scratch_path("socket");
    assert_ok(read_text("[daemon]\nlisten = \"127.0.0.1:1234\"\n"));
    assert_ok(cuzk_config_find_daemon(&found, usual, scratch_path("cuzk.toml")));
    assert_string_equal(cuzk_address_format(&found).text, "127.0.0.1:1234");

    assert_ok(cuzk_file_replace(scratch_path("cuzk.toml"), "[daemon", 7));
    assert_fails(cuzk_config_find_daemon(&found, usual, scratch_path("cuzk.toml")), CUZK_ERR_INPUT, "cuzk.toml");

    assert_ok(cuzk_file_replace(scratch_path("socket"), "", 0));
    assert_ok(cuzk_config_find_daemon(&found, usual, scratch_path("cuzk.toml")));
    assert_string_equal(found.path, usual);
}

static void the_lotus_table_turns_the_workers_on(void **state) {
    (void)state;
    assert_ok(read_text("[daemon]\n[srs]\n"));
    assert_false(cuzk_lotus_is_on(&config.lotus) || config.note_count);
    assert_ok(read_text("[lotus]\n"));
    assert_true(cuzk_lotus_is_on(&config.lotus));
    assert_memory_equal(config.lotus.tasks, ((bool[]){true, false, false}), sizeof config.lotus.tasks);
    assert_ok(read_text("[lotus]\nenabled = false\ntasks = ['WindowPoSt', 'winning_post']\n"));
    assert_false(cuzk_lotus_is_on(&config.lotus));
    assert_memory_equal(config.lotus.tasks, ((bool[]){false, true, true}), sizeof config.lotus.tasks);
    assert_ok(cuzk_config_set(&config, "lotus.enabled", "true"));
    assert_true(cuzk_lotus_is_on(&config.lotus));
    assert_ok(cuzk_config_set(&config, "daemon.state_dir", "/var/lib/cuzk"));
    cuzk_config_read_environment(&config);
    assert_string_equal(config.lotus.state_dir, "/var/lib/cuzk/lotus");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(every_key_of_the_rust_daemon_acts_or_is_named),
        scratch_test(our_own_keys_act),
        scratch_test(a_flag_takes_a_value_as_the_file_has_it),
        scratch_test(the_lotus_table_turns_the_workers_on),
        scratch_test(unknown_keys_are_named),
        scratch_test(a_bad_value_gives_its_line),
        scratch_test(a_file_saved_on_windows_reads_the_same),
        scratch_test(a_named_file_must_exist),
        scratch_test(flags_beat_the_file_and_rust_log_beats_both),
        scratch_test(the_sample_shows_the_true_defaults),
        scratch_test(a_client_finds_the_daemon_where_the_file_puts_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
