#include "engine/policy/pacer.h"

#include <math.h>

static const double SMOOTHING = 0.2;
static const double PROPORTIONAL_GAIN = 1.0, INTEGRAL_GAIN = 0.05, INTEGRAL_LIMIT = 0.5;
static const double LEAST_SPEED = 0.2;

void cuzk_pacer_served(cuzk_pacer *pacer, double device_seconds) {
    const double weight = pacer->service_seconds > 0 ? SMOOTHING : 1;
    pacer->service_seconds += weight * (device_seconds - pacer->service_seconds);
}

static double depth_error(const cuzk_pacer_load *load) {
    return ((double)load->target - load->waiting) / load->target;
}

double cuzk_pacer_interval(const cuzk_pacer *pacer, const cuzk_pacer_load *load) {
    const double speed = 1 + PROPORTIONAL_GAIN * depth_error(load) + pacer->integral;
    return pacer->service_seconds / load->devices / fmax(speed, LEAST_SPEED);
}

static double next_start(const cuzk_pacer *pacer, const cuzk_pacer_load *load) {
    /* Past this many, a start needs a finish: starts cannot outrun the CPU. */
    if (load->building >= load->target) return INFINITY;
    /* A job reaches a device only when whole, so a depth below its size must not leave a device with nothing next. */
    if (load->ready < load->devices) return -INFINITY;
    const unsigned bound = pacer->service_seconds > 0 ? 2 * load->target : load->target;
    if (load->waiting + load->building >= bound) return INFINITY;
    return pacer->last_start + cuzk_pacer_interval(pacer, load);
}

double cuzk_pacer_ask(cuzk_pacer *pacer, const cuzk_pacer_load *load, double now) {
    const double due = next_start(pacer, load);
    if (due > now) {
        pacer->delaying = isfinite(due);
        return due;
    }
    const bool on_time = now - due <= cuzk_pacer_interval(pacer, load);
    if (pacer->delaying && on_time)
        pacer->integral =
            fmin(fmax(pacer->integral + INTEGRAL_GAIN * depth_error(load), -INTEGRAL_LIMIT), INTEGRAL_LIMIT);
    pacer->delaying = false;
    pacer->last_start = now;
    return now;
}
