package curio_test

import (
	"fmt"
	"os"
	"testing"

	"google.golang.org/grpc/codes"

	"cuzk/tests/curio/client"
)

func TestWinningPoStIsWarmAndPassesARunningJob(t *testing.T) {
	d := startFaulty(t, "srs.dev_keys = "+seed, "srs.preload = ['winning-2k']")
	running := d.proveHeld(t.Context(), d.conn, window)
	got := d.prove(winning)
	expectProof(t, got, winning)
	equal(t, got.SrsLoadMs, 0)
	equal(t, len(running), 0)
	d.order("release")
	expectProof(t, <-running, window)
}

func TestJobsGoByPriorityThenAge(t *testing.T) {
	d := startFaulty(t)
	d.proveHeld(t.Context(), d.conn, named(window, "first"))
	for i, priority := range []int{client.Low, client.Normal, 0, 99} {
		request := named(window, fmt.Sprint("job-", i))
		request.Priority = priority
		d.submit(request)
	}
	running := "first"
	for _, next := range []string{"job-2", "job-1", "job-3", "job-0"} {
		d.await(next+" has its witness", func() bool { return d.partitionState(next) == "synth_done" })
		d.ask("CancelProof", client.Fields{"jobId": running})
		d.awaitStatus("gpu_workers.0.current_job", next)
		running = next
	}
	d.ask("CancelProof", client.Fields{"jobId": running})
	d.awaitIdle()
}

func (d *daemon) partitionState(id string) (state any) {
	for _, job := range d.status("pipelines").([]any) {
		if job.(map[string]any)["job_id"] == id {
			state, _ = dig(job, "partitions.0.state")
		}
	}
	return state
}

func TestTwoDevicesProveAtOnce(t *testing.T) {
	d := startFaulty(t, "gpus.devices = [0, 1]", "srs.preload = ['wpost-2k']")
	first := d.proveHeld(t.Context(), d.conn, window)
	second := proveLater(t.Context(), d.conn, otherWindow)
	d.awaitStatus("gpu_workers.1.state", "proving")
	d.order("release")
	expectProof(t, <-first, window)
	expectProof(t, <-second, otherWindow)
	equal(t, d.metrics()[`cuzk_device_partitions_total{device="1",backend="cuda",uuid="GPU-1"}`], 1)
}

// expectWithinBudget checks the daemon's own count, and what the kernel saw unless a sanitizer adds to that.
func (d *daemon) expectWithinBudget() {
	d.t.Helper()
	series := d.metrics()
	budget, counted := series["cuzk_memory_budget_bytes"], series["cuzk_memory_peak_bytes"]
	resident := series["cuzk_memory_peak_rss_bytes"]
	d.t.Logf("of a budget of %.0f MiB, %.0f were counted and %.0f resident", budget/(1<<20), counted/(1<<20),
		resident/(1<<20))
	equal(d.t, counted <= budget, true)
	equal(d.t, resident <= budget || os.Getenv("CUZK_SANITIZE") != "", true)
}

func TestABurstOfLargeRequestsStaysWithinTheBudget(t *testing.T) {
	d := start(t, "memory.total_budget = '128MiB'")
	wanted := proveLater(t.Context(), d.conn, window)
	large := client.Request{ProofKind: client.PoRep, VanillaProof: make([]byte, 5<<20)}
	var burst []<-chan answer
	for range 40 {
		burst = append(burst, proveLater(t.Context(), d.conn, large))
	}
	for _, answers := range burst {
		if got := <-answers; got.Status != "FAILED" {
			expectCode(t, got.err, codes.ResourceExhausted, "queue")
		}
	}
	expectProof(t, <-wanted, window)
	d.awaitIdle()
	d.expectWithinBudget()
}
