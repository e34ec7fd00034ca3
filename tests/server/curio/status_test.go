package curio_test

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"cuzk/tests/curio/client"
)

// The fields of the Rust daemon's /status, by type, while a job is on the device.
var statusFields = map[string]string{
	"float64": `uptime_secs memory.total_bytes memory.used_bytes memory.available_bytes synthesis.max_concurrent
		synthesis.active pipelines.0.started_secs_ago pipelines.0.total_partitions pipelines.0.partitions_done
		pipelines.0.partitions.0.index pipelines.0.partitions.0.synth_ms gpu_workers.0.worker_id
		gpu_workers.0.gpu_ordinal gpu_workers.0.current_partition gpu_workers.0.busy_secs allocations.srs.0.bytes
		allocations.srs.0.last_used_secs_ago allocations.pce.0.bytes allocations.pce.0.last_used_secs_ago
		counters.total_completed counters.total_failed counters.completed_by_kind.porep-c2
		counters.failed_by_kind.snap-update counters.queue_depth buffers.synth_in_flight buffers.provers_in_flight
		buffers.aux_in_flight buffers.shells_in_flight buffers.pending_handles`,
	"string": `pipelines.0.job_id pipelines.0.proof_kind pipelines.0.partitions.0.state gpu_workers.0.state
		gpu_workers.0.current_job allocations.srs.0.circuit_id allocations.pce.0.circuit_id`,
	"bool":  `allocations.srs.0.evictable allocations.pce.0.evictable`,
	"<nil>": `pipelines.0.partitions.0.gpu_ms`,
}

const awkwardID = "<script>\"\\\n\x1b[2J{x=\"1\"} é, and longer than eight characters"

func checkBusyStatus(t *testing.T, d *daemon) {
	response, _ := d.get("/status?now")
	equal(t, response.Header.Get("Access-Control-Allow-Origin"), "*")
	document := d.getJSON("/status")
	for kind, paths := range statusFields {
		for _, path := range strings.Fields(paths) {
			if value, ok := dig(document, path); !ok || fmt.Sprintf("%T", value) != kind {
				t.Errorf("%s is %v, not a %s", path, value, kind)
			}
		}
	}
	equal(t, d.status("backend"), any("cuda"))
	equal(t, d.status("gpu_workers.0.uuid"), any("GPU-0"))
	equal(t, d.status("gpu_workers.0.current_job"), any(awkwardID))
	equal(t, d.status("pipelines.0.partitions.0.state"), any("gpu"))
	equal(t, d.status("keys.0.tier"), any("warm")) // its first proof is what brings it from the file

	overGRPC := map[string]any(d.ask("GetStatus", client.Fields{}))
	for path, want := range map[string]any{"gpus.0.currentJobId": awkwardID, "gpus.0.currentProofKind": "window-post",
		"queues.2.proofKind": "window-post", "queues.2.inProgress": 1.0, "loadedSrs.0.refCount": 1.0} {
		got, _ := dig(overGRPC, path)
		equal(t, got, want)
	}
}

func checkMetrics(t *testing.T, d *daemon) {
	series := d.metrics()
	for name, want := range map[string]float64{
		`cuzk_proofs_completed_total`:                                 1,
		`cuzk_proofs_failed_total`:                                    1,
		`cuzk_proofs_completed{proof_kind="window_post"}`:             1,
		`cuzk_proofs_failed{proof_kind="snap_update"}`:                1,
		`cuzk_queue_depth`:                                            0,
		`cuzk_running_jobs`:                                           0,
		`cuzk_gpu_workers`:                                            1,
		`cuzk_proof_duration_seconds_count{proof_kind="window_post"}`: 1,
		`cuzk_stage_duration_seconds_bucket{proof_kind="window_post",stage="sums",le="+Inf"}`: 1,
	} {
		if got, ok := series[name]; !ok || got != want {
			t.Errorf("%s is %v (present: %v), not %v", name, got, ok, want)
		}
	}
	equal(t, series["cuzk_uptime_seconds"] > 0, true)
	equal(t, series[`cuzk_proof_duration_seconds_sum{proof_kind="window_post"}`] > 0, true)

	text := d.ask("GetMetrics", client.Fields{})["prometheusText"].(string)
	equal(t, strings.Contains(text, "script"), false)
	manual := string(must(os.ReadFile("../../../docs/api.md")))
	for _, family := range regexp.MustCompile(`# TYPE cuzk_(\w+)`).FindAllStringSubmatch(text, -1) {
		if !strings.Contains(manual, "`"+family[1]+"`") {
			t.Errorf("docs/api.md does not have the metric %s", family[1])
		}
	}
}

func checkTrace(t *testing.T, d *daemon) {
	events, _ := dig(d.getJSON("/trace"), "traceEvents")
	stages, trackEnds := map[string]bool{}, map[any]float64{}
	for _, each := range events.([]any) {
		event := each.(map[string]any)
		if event["ph"] != "X" {
			continue
		}
		equal(t, event["ts"].(float64) >= trackEnds[event["tid"]], true)
		trackEnds[event["tid"]] = event["ts"].(float64) + event["dur"].(float64)
		if job, _ := dig(event, "args.job_id"); job == awkwardID {
			stages[event["name"].(string)] = true
		}
	}
	contains(t, fmt.Sprint(slices.Collect(maps.Keys(stages))), "decode", "witness", "quotient", "sums", "verify")
}

func TestStatusMetricsAndTraceShowAJob(t *testing.T) {
	d := startFaulty(t)
	answers := d.proveHeld(t.Context(), d.conn, named(window, awkwardID))
	checkBusyStatus(t, d)
	d.order("release")
	expectProof(t, <-answers, window)
	d.prove(client.Request{RequestID: awkwardID, ProofKind: client.Snap})
	d.awaitIdle()

	equal(t, d.status("gpu_workers.0.current_job"), nil)
	equal(t, d.status("keys.0.tier"), any("hot"))
	equal(t, d.status("pipelines.0.partitions.0.state"), any("done"))
	equal(t, d.status("pipelines.0.partitions.0.stages.verify.end_secs").(float64) > 0, true)
	equal(t, d.status("counters.proofs_per_hour").(float64) > 0, true)
	equal(t, d.status("recent_failures.0.proof_kind"), any("snap-update"))
	checkMetrics(t, d)
	checkTrace(t, d)
	equal(t, strings.Contains(d.log.String(), "\x1b"), false)
}

func TestTheStatusPortOnlyReads(t *testing.T) {
	d := start(t)
	equal(t, d.status("backend"), any("cpu"))
	response, _ := d.get("/statusx")
	equal(t, response.StatusCode, http.StatusNotFound)
	equal(t, must(http.Head("http://"+d.statusAddress+"/healthz")).StatusCode, http.StatusOK)
	equal(t, must(http.Post("http://"+d.statusAddress+"/status", "", nil)).StatusCode, http.StatusNotImplemented)
}
