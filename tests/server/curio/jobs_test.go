package curio_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"

	"cuzk/tests/curio/client"
)

func TestPartitionsUnderOneIDGetTheirOwnProofs(t *testing.T) {
	d := startFaulty(t)
	contains(t, window.RequestID, "wdpost-2475196-0-[234 188 72 164 8 181 90 161]")
	first := d.proveHeld(t.Context(), d.conn, window)
	second := proveLater(t.Context(), d.conn, otherWindow)
	d.awaitStatus("pipelines.1.proof_kind", "window-post")
	d.order("release")
	got := <-second
	expectProof(t, <-first, window)
	expectProof(t, got, otherWindow)
	equal(t, got.JobID, window.RequestID)
	equal(t, got.GpuComputeMs > 0 && got.TotalMs >= got.GpuComputeMs, true)
	d.awaitIdle()
}

func TestBadInputFailsTheJobAndNotTheCall(t *testing.T) {
	d := start(t)
	var envelope struct{ Phase1Out []byte }
	check(json.Unmarshal(poRep.VanillaProof, &envelope))
	bare, withCID, empty, overfull, wrongMiner := poRep, snap.AsProofshare(9), window, window, poRep
	bare.VanillaProof = envelope.Phase1Out
	withCID.CommROld = append([]byte{0x01, 0x82, 0xe2, 0x03, 0x81, 0xe8, 0x02, 0x20}, snap.CommROld...)
	empty.VanillaProofs = nil
	overfull.VanillaProofs = append(slices.Clone(window.VanillaProofs), window.VanillaProofs[0])
	wrongMiner.MinerID++

	expectNoProof(t, d.prove(bare), "FAILED", "Phase1Out")
	expectNoProof(t, d.prove(withCID), "FAILED", "comm_r_old")
	expectNoProof(t, d.prove(empty), "FAILED", "vanilla_proofs")
	expectNoProof(t, d.prove(overfull), "FAILED", "vanilla_proofs")
	expectNoProof(t, d.prove(wrongMiner), "FAILED", "miner")
	expectNoProof(t, d.prove(damaged(window)), "FAILED", sectorOf(window, 0), sectorOf(window, 1))
	equal(t, d.prove(named(empty, "")).JobID, "")
	equal(t, d.status("gpu_workers.0.partitions_proved"), any(0.0))
	d.awaitIdle()
}

func TestBadCallsAreGRPCErrors(t *testing.T) {
	d := start(t)
	expectCode(t, d.call("Prove", client.Fields{}, nil), codes.InvalidArgument, "submit")
	expectCode(t, d.prove(client.Request{}).err, codes.InvalidArgument, "proof_kind")
	expectCode(t, d.call("SubmitProof", client.Request{ProofKind: 5}, nil), codes.InvalidArgument, "proof_kind")
	expectCode(t, d.prove(named(window, strings.Repeat("x", 256))).err, codes.InvalidArgument, "request_id")
	expectCode(t, d.result("100% é\n").err, codes.NotFound, "100% é\n")
	expectCode(t, d.call("PreloadSRS", client.Fields{"circuitId": "porep-33g"}, nil), codes.Internal, "porep-33g")
	expectCode(t, d.call("EvictSRS", client.Fields{"circuitId": "porep-33g"}, nil), codes.InvalidArgument, "porep-33g")
	equal(t, d.ask("CancelProof", client.Fields{"jobId": "nobody"})["wasRunning"], any(false))
	d.awaitIdle()
}

func TestAwaitBeforeAndAfterTheEnd(t *testing.T) {
	d := startFaulty(t)
	d.order("hold")
	job := d.submit(named(window, ""))
	equal(t, regexp.MustCompile(`^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[0-9a-f]{4}-[0-9a-f]{12}$`).MatchString(job), true)
	early := make(chan answer)
	go func() {
		var got answer
		got.err = client.Call(t.Context(), d.dial(), "AwaitProof", client.Fields{"jobId": job, "timeoutMs": ^uint64(0)},
			&got.Result)
		early <- got
	}()
	var impatient answer
	impatient.err = d.call("AwaitProof", client.Fields{"jobId": job, "timeoutMs": 20}, &impatient.Result)
	expectNoProof(t, impatient, "TIMEOUT")
	d.order("release")
	got := <-early
	expectProof(t, got, window)
	equal(t, got.JobID, job)
	equal(t, string(d.result(job).Proof), string(got.Proof))
}

func TestOldResultsExpire(t *testing.T) {
	d := start(t, "scheduler.result_ttl = '100ms'")
	job := d.submit(client.Request{ProofKind: client.Snap})
	d.await("the result expires", func() bool { return d.result(job).err != nil })
	expectCode(t, d.result(job).err, codes.NotFound, job)
}

func TestCancelStopsQueuedAndRunningJobs(t *testing.T) {
	d := startFaulty(t)
	running := d.proveHeld(t.Context(), d.conn, window)
	equal(t, d.submit(window), window.RequestID)
	other := d.submit(otherWindow)
	equal(t, other != window.RequestID, true)
	expectCode(t, d.call("EvictSRS", client.Fields{"circuitId": "wpost-2k"}, nil), codes.FailedPrecondition, "in use")

	d.ask("CancelProof", client.Fields{"jobId": other})
	expectNoProof(t, d.result(other), "CANCELLED")
	equal(t, d.ask("CancelProof", client.Fields{"jobId": window.RequestID})["wasRunning"], any(true))
	expectNoProof(t, <-running, "CANCELLED")
	d.awaitIdle()
}

func TestWorkStopsWhenItsCallerGoes(t *testing.T) {
	d := startFaulty(t)
	ctx, cancel := context.WithCancel(t.Context())
	answers := d.proveHeld(ctx, d.conn, window)
	cancel()
	expectCode(t, (<-answers).err, codes.Canceled)
	d.awaitIdle()

	conn := d.dial()
	answers = d.proveHeld(t.Context(), conn, window)
	conn.Close()
	<-answers
	d.awaitIdle()

	// grpc-go would cancel the call itself, so only bare frames show that the daemon keeps the deadline.
	raw := d.dialRaw()
	raw.open("Prove", "grpc-timeout", "300m")
	raw.send(framed(encodeProve(window)), true)
	equal(t, raw.outcome()["grpc-status"], "4")
	d.awaitIdle()
	equal(t, d.status("counters.total_completed"), any(0.0))
}

func TestASharedJobStaysForItsLastCaller(t *testing.T) {
	d := startFaulty(t)
	ctx, cancel := context.WithCancel(t.Context())
	first := d.proveHeld(ctx, d.conn, window)
	retry := proveLater(t.Context(), d.conn, window)
	d.awaitLog("asked for again")
	cancel()
	<-first
	d.ask("GetStatus", client.Fields{}) // follows the reset on the same connection
	d.order("release")
	expectProof(t, <-retry, window)
	equal(t, d.status("gpu_workers.0.partitions_proved"), any(1.0))
}

func TestAFullQueueKeepsRoomForWinningPoSt(t *testing.T) {
	d := startFaulty(t, "scheduler.max_queued_jobs = 8")
	d.order("hold")
	var accepted []string
	for i := range 24 {
		var receipt struct{ JobID string }
		if err := d.call("SubmitProof", named(window, fmt.Sprint(i)), &receipt); err != nil {
			expectCode(t, err, codes.ResourceExhausted, "queue")
		} else {
			accepted = append(accepted, receipt.JobID)
		}
	}
	equal(t, len(accepted) >= 6 && len(accepted) <= 8, true)
	expectCode(t, d.prove(poRep).err, codes.ResourceExhausted, "queue")
	expectNoProof(t, d.prove(winning), "FAILED", "key") // taken, though this daemon cannot prove it
	for _, job := range accepted {
		d.ask("CancelProof", client.Fields{"jobId": job})
	}
	d.awaitIdle()
}

func TestPreloadAndEvict(t *testing.T) {
	d := start(t)
	key := client.Fields{"circuitId": "wpost-2k"}
	tier := func() any {
		value, _ := dig(map[string]any(d.ask("GetStatus", client.Fields{})), "loadedSrs.0.tier")
		return value
	}
	contains(t, d.log.String(), "wpost-2k")
	equal(t, tier(), any("COLD"))
	equal(t, d.ask("PreloadSRS", key)["alreadyLoaded"], any(false))
	equal(t, d.ask("PreloadSRS", key)["alreadyLoaded"], any(true))
	equal(t, tier(), any("HOT"))
	evicted := d.ask("EvictSRS", key)
	equal(t, evicted["wasLoaded"] == true && evicted["freedBytes"] != "0", true)
	equal(t, d.ask("EvictSRS", key)["wasLoaded"], any(false))
	equal(t, tier(), any("COLD"))
	equal(t, d.status("memory.used_bytes"), any(0.0))
}

func TestMissingAndDamagedKeysAreNamed(t *testing.T) {
	folder := t.TempDir()
	d := start(t, fmt.Sprintf("srs.param_cache = '%s'", folder))
	contains(t, d.log.String(), "no keys in "+folder)
	expectNoProof(t, d.prove(window), "FAILED", folder, "missing")
	expectCode(t, d.call("PreloadSRS", client.Fields{"circuitId": "wpost-2k"}, nil), codes.Internal, folder)
	equal(t, len(must(os.ReadDir(folder))), 0)

	check(os.CopyFS(folder, os.DirFS(keyFolder)))
	params := must(filepath.Glob(folder + "/v28*.params"))[0]
	whole := must(os.ReadFile(params))
	check(os.WriteFile(params, whole[:len(whole)/2], 0o600))
	expectNoProof(t, d.prove(window), "FAILED", params)
	check(os.WriteFile(params, whole, 0o600))
	d.ask("PreloadSRS", client.Fields{"circuitId": "wpost-2k"})

	expectNoProof(t, start(t, "-srs.allow_dev_params").prove(window), "FAILED", "--allow-dev-params")
}

func TestDeviceFaults(t *testing.T) {
	d := startFaulty(t)
	d.order("crowd")
	expectNoProof(t, d.prove(window), "FAILED", "MiB of VRAM")
	d.order("vacate")
	d.order("fail")
	expectNoProof(t, d.prove(window), "FAILED", "injected")
	d.order("flip")
	expectProof(t, d.prove(window), window)
	equal(t, d.status("counters.retries"), any(1.0))
	d.order("flip-always")
	expectNoProof(t, d.prove(window), "FAILED", "did not verify")
	equal(t, d.status("gpu_workers.0.health"), any("set_aside"))
	contains(t, d.status("recent_failures.0.message").(string), "did not verify")
	d.awaitIdle()
}
