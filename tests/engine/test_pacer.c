/* The pacer steers a simulated prover: a CPU that builds witnesses one after another, and a device. */
#include "engine/policy/pacer.h"
#include "support/check.h"

#include <math.h>

static const double TICK = 0.005;

typedef struct {
    cuzk_pacer pacer;
    unsigned target, job_size;
    double witness_seconds, device_seconds;
    bool blocked; /* there are no jobs, or no memory */
    double now, witness_done, device_left;
    unsigned started, built, taken;
} prover;

typedef struct {
    double mean_depth, device_use;
    unsigned most_building, most_depth;
} figures;

static cuzk_pacer_load load_of(const prover *sim) {
    return (cuzk_pacer_load){.target = sim->target,
                             .devices = 1,
                             .building = sim->started - sim->built,
                             .waiting = sim->built - sim->taken,
                             .ready = sim->built / sim->job_size * sim->job_size - sim->taken};
}

static void tick(prover *sim) {
    sim->now += TICK;
    if (sim->started > sim->built && (sim->witness_done += TICK) >= sim->witness_seconds) {
        sim->built++;
        sim->witness_done = 0;
    }
    if (sim->device_left > 0 && (sim->device_left -= TICK) <= 0) cuzk_pacer_served(&sim->pacer, sim->device_seconds);
    if (sim->device_left <= 0 && load_of(sim).ready) {
        sim->taken++;
        sim->device_left = sim->device_seconds;
    }
    for (cuzk_pacer_load load = load_of(sim); !sim->blocked; load = load_of(sim)) {
        if (cuzk_pacer_ask(&sim->pacer, &load, sim->now) > sim->now) break;
        sim->started++;
    }
}

static figures run(prover *sim, double seconds) {
    const unsigned ticks = (unsigned)(seconds / TICK);
    figures seen = {0};
    for (unsigned i = 0; i < ticks; i++) {
        tick(sim);
        const cuzk_pacer_load load = load_of(sim);
        seen.mean_depth += (double)load.waiting / ticks;
        seen.device_use += sim->device_left > 0 ? 1.0 / ticks : 0;
        if (load.building > seen.most_building) seen.most_building = load.building;
        if (load.waiting > seen.most_depth) seen.most_depth = load.waiting;
    }
    return seen;
}

static prover settled(unsigned target, unsigned job_size) {
    prover sim = {.target = target, .job_size = job_size, .witness_seconds = 0.05, .device_seconds = 0.8};
    run(&sim, 200);
    return sim;
}

static void assert_holds_its_depth(prover *sim) {
    const figures seen = run(sim, 60);
    assert_true(fabs(seen.mean_depth - sim->target) < 1);
    assert_true(seen.device_use > 0.999);
}

static void it_holds_the_depth_and_keeps_the_device_busy(void **state) {
    (void)state;
    for (unsigned target = 2; target <= 20; target += 6) {
        prover sim = settled(target, 1);
        assert_holds_its_depth(&sim);
    }
}

static void a_depth_below_the_job_size_does_not_starve_the_device(void **state) {
    (void)state;
    for (unsigned target = 1; target <= 12; target++) {
        prover sim = settled(target, 10);
        const figures seen = run(&sim, 100);
        assert_true(seen.device_use > 0.999);
        assert_true(seen.most_depth <= 2 * target + 10);
    }
}

static void it_follows_a_change_of_speed(void **state) {
    (void)state;
    prover sim = settled(8, 1);
    sim.device_seconds = 0.2;
    assert_true(run(&sim, 30).device_use > 0.999);
    assert_holds_its_depth(&sim);
    sim.device_seconds = 2;
    assert_true(run(&sim, 200).most_depth <= 16);
    assert_holds_its_depth(&sim);
}

static void idle_gaps_and_memory_stalls_wind_nothing_up(void **state) {
    (void)state;
    static const double gaps[] = {3, 20, 3600};
    prover sim = settled(8, 1);
    for (unsigned i = 0; i < 3; i++) {
        const cuzk_pacer before = sim.pacer;
        sim.blocked = true;
        run(&sim, gaps[i]);
        sim.blocked = false;
        tick(&sim);
        assert_true(sim.pacer.integral == before.integral);
        assert_true(fabs(sim.pacer.service_seconds - sim.device_seconds) < 1e-9);
        const figures recovery = run(&sim, 30);
        assert_true(recovery.device_use > 0.99 && recovery.most_depth <= 12);
        assert_holds_its_depth(&sim);
    }
}

static void starts_do_not_outrun_a_slow_cpu(void **state) {
    (void)state;
    prover sim = settled(4, 1);
    sim.witness_seconds = 3;
    const unsigned built = sim.built;
    assert_true(run(&sim, 600).most_building <= 4);
    assert_true(sim.built - built >= 199);
    assert_true(fabs(sim.pacer.integral) < 0.3);
    sim.witness_seconds = 0.05;
    assert_true(run(&sim, 40).most_depth <= 8);
    assert_holds_its_depth(&sim);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_holds_the_depth_and_keeps_the_device_busy),
        cmocka_unit_test(a_depth_below_the_job_size_does_not_starve_the_device),
        cmocka_unit_test(it_follows_a_change_of_speed),
        cmocka_unit_test(idle_gaps_and_memory_stalls_wind_nothing_up),
        cmocka_unit_test(starts_do_not_outrun_a_slow_cpu),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
