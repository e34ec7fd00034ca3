package curio_test

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"google.golang.org/grpc/codes"

	"cuzk/tests/curio/client"
)

const gaveUp = "stopped without waiting any longer"

// proveHung starts a proof, and returns once the device is stuck in it with no checkpoint.
func (d *daemon) proveHung(id string) <-chan answer {
	d.t.Helper()
	d.order("hang")
	return d.proveHeld(d.t.Context(), d.conn, toy(client.WindowPoSt, id))
}

func TestTheSecondSignalEndsADaemonWhoseGPUHangs(t *testing.T) {
	t.Parallel()
	d := configure(t, toyKeys).launchToy("export CUZK_STALL_SECONDS=3600").ready()
	hung := d.proveHung("hung")
	d.drain()
	d.signal(syscall.SIGTERM)
	d.expectExit(0)
	contains(t, d.log.String(), gaveUp)
	equal(t, len((<-hung).Proof), 0)
}

func TestOneSignalEndsADaemonWhoseDevicesNeverOpen(t *testing.T) {
	t.Parallel()
	d := configure(t, toyKeys).launchToy("true", "hold-opening").connect()
	d.signal(syscall.SIGTERM)
	d.expectExit(0)
	contains(t, d.log.String(), gaveUp)
}

func TestALogThatNobodyReadsHoldsUpNothing(t *testing.T) {
	reading, writing, err := os.Pipe()
	check(err)
	defer reading.Close()
	d := configure(t, "-daemon.status_listen", "logging.level = 'debug'")
	d.prepare = func(process *exec.Cmd) { process.Stderr = writing }
	d.serve().address = "unix://" + d.folder + "/run/cuzk.sock"
	check(writing.Close())
	d.await("it listens", func() bool { return d.reach() == nil })
	d.conn = d.dial()
	for range 1000 {
		expectNoProof(t, d.prove(client.Request{RequestID: strings.Repeat("\n", 250), ProofKind: client.Snap}), "FAILED")
	}
	d.signal(syscall.SIGHUP)
	expectProof(t, d.prove(window), window)
	metrics := d.ask("GetMetrics", client.Fields{})["prometheusText"].(string)
	equal(t, strings.Contains(metrics, "\ncuzk_log_lines_dropped_total 0\n"), false)
	d.signal(syscall.SIGTERM)
	d.expectExit(0)
}

// reload sends SIGHUP, and gives what is logged from then until it has worked or failed.
func (d *daemon) reload() string {
	d.t.Helper()
	before := len(d.log.String())
	d.signal(syscall.SIGHUP)
	d.await("the reload ends", func() bool {
		news := d.log.String()[before:]
		return strings.Contains(news, "reloaded") || strings.Contains(news, "cannot reload")
	})
	return d.log.String()[before:]
}

func TestSIGHUPChangesWhatItCanAndNamesTheRest(t *testing.T) {
	d := configure(t, onLoopback, "gpus.devices = [0]")
	d.launch(nil, cuzk, "-c", d.config, "--threads", "1").ready()
	equal(t, strings.Contains(d.reload(), "restart"), false)

	d.rewrite(onLoopback, "gpus.devices = [0]", "logging.level = 'debug'", "daemon.allow = ['10.0.0.0/8']",
		"scheduler.max_queued_jobs = 9", "srs.cache_dir = '/elsewhere'", "synthesis.threads = 3", "colour = 'red'")
	said := d.reload()
	contains(t, said, "scheduler.max_queued_jobs has changed, and needs a restart", "srs.cache_dir has changed",
		"colour is not a known key")
	equal(t, strings.Count(said, "needs a restart"), 2) // the flag still wins over synthesis.threads
	expectCode(t, d.reach(), codes.Unavailable)
	response, _ := d.get("/healthz")
	equal(t, response.StatusCode, http.StatusForbidden)

	d.rewrite(onLoopback, "gpus.devices = [0]", "logging.level = 'debug'")
	equal(t, strings.Contains(d.reload(), "restart"), false)
	expectCode(t, d.result("unknown").err, codes.NotFound)
	d.awaitLog(`debug .*AwaitProof`)
	equal(t, d.status("state"), any("ready"))
}

func TestAClientThatIsNoLongerAllowedLosesItsConnection(t *testing.T) {
	d := start(t, onLoopback)
	d.ask("GetStatus", client.Fields{})
	d.rewrite(onLoopback, "daemon.allow = ['10.0.0.0/8']")
	d.reload()
	d.await("it is refused", func() bool { return d.call("GetStatus", client.Fields{}, nil) != nil })
}

func TestSIGHUPRenewsTheCertificateOrChangesNothing(t *testing.T) {
	old, renewed := newIdentity(t, "old"), newIdentity(t, "renewed")
	d := start(t, old.settings()...)
	check(os.Rename(renewed.certificateFile, old.certificateFile))
	d.rewrite(old.settings("daemon.allow = ['10.0.0.0/8']")...)
	contains(t, d.reload(), "nothing has changed", "tls.key", "mismatch")
	expectCode(t, d.reach(old.trusted()), codes.OK)

	check(os.Rename(renewed.keyFile, old.keyFile))
	d.rewrite(old.settings()...)
	contains(t, d.reload(), "the TLS files")
	expectCode(t, d.reach(renewed.trusted()), codes.OK)
	expectCode(t, d.reach(old.trusted()), codes.Unavailable)

	d.rewrite(onLoopback)
	contains(t, d.reload(), "tls.certificate has changed, and needs a restart")
	d.rewrite("logging.level = 'loud'")
	contains(t, d.reload(), "nothing has changed", fmt.Sprint(d.config, ": line 1"))
	expectCode(t, d.reach(renewed.trusted()), codes.OK)
}

func TestAReloadThatHangsHoldsUpNeitherCallsNorTheExit(t *testing.T) {
	t.Parallel()
	server := newIdentity(t, "server")
	d := start(t, server.settings()...)
	d.conn = d.dial(server.trusted())
	check(os.Remove(server.certificateFile))
	check(syscall.Mkfifo(server.certificateFile, 0o600))
	d.signal(syscall.SIGHUP)
	d.awaitLog("reading the configuration again")
	expectProof(t, d.prove(window), window)
	d.signal(syscall.SIGTERM)
	d.expectExit(0)
	contains(t, d.log.String(), gaveUp)
}
