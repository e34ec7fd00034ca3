package curio_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"google.golang.org/grpc"
	health "google.golang.org/grpc/health/grpc_health_v1"

	"cuzk/tests/curio/client"
)

// checks follows every health check of one daemon.
type checks struct {
	*daemon
	systemd manager
	watch   grpc.ServerStreamingClient[health.HealthCheckResponse]
}

// watchHealth runs the daemon by `launch`, which gets the name for NOTIFY_SOCKET.
func watchHealth(d *daemon, launch func(notifySocket string)) checks {
	name := d.folder + "/notify"
	systemd := newManager(d.t, name)
	launch(name)
	d.connect()
	return checks{d, systemd, must(health.NewHealthClient(d.conn).Watch(d.t.Context(), &health.HealthCheckRequest{}))}
}

func serveAndWatch(t *testing.T, settings ...string) checks {
	d := configure(t, settings...)
	return watchHealth(d, func(name string) { d.serve("NOTIFY_SOCKET=" + name) })
}

func (c checks) expectProbes(code int, serving health.HealthCheckResponse_ServingStatus) {
	c.t.Helper()
	response, _ := c.get("/healthz")
	equal(c.t, response.StatusCode, code)
	for service, want := range map[string]health.HealthCheckResponse_ServingStatus{
		"": serving, client.Service: serving, "liveness": health.HealthCheckResponse_SERVING} {
		got := must(health.NewHealthClient(c.conn).Check(c.t.Context(), &health.HealthCheckRequest{Service: service}))
		equal(c.t, got.Status, want)
	}
}

// expectUnready gives what systemd heard.
func (c checks) expectUnready(cause string) string {
	c.t.Helper()
	c.await("/healthz says "+cause, func() bool {
		_, body := c.get("/healthz")
		return strings.HasPrefix(body, "unready\n") && strings.Contains(body, cause)
	})
	c.expectProbes(http.StatusServiceUnavailable, health.HealthCheckResponse_NOT_SERVING)
	heard := c.systemd.hear(cause)
	contains(c.t, heard, "STATUS=unready; ")
	return heard
}

func (c checks) awaitWatched(want health.HealthCheckResponse_ServingStatus) {
	for must(c.watch.Recv()).Status != want {
	}
}

func (c checks) expectReady() {
	c.t.Helper()
	c.awaitStatus("state", "ready")
	c.systemd.hear("STATUS=ready")
	c.awaitWatched(health.HealthCheckResponse_SERVING)
	c.expectProbes(http.StatusOK, health.HealthCheckResponse_SERVING)
}

// install gives a folder the shared WindowPoSt key.
func install(folder string) {
	for _, pattern := range []string{"/*.vk", "/*.params"} {
		for _, path := range must(filepath.Glob(keyFolder + pattern)) {
			check(os.Link(path, filepath.Join(folder, filepath.Base(path))))
		}
	}
}

func TestAnUnreadableOrEmptyFolderIsUnreadyUntilKeysCome(t *testing.T) {
	t.Parallel()
	folder := shortFolder(t) + "/keys\nREADY=1"
	check(os.WriteFile(folder, nil, 0o600))
	c := serveAndWatch(t, fmt.Sprintf("srs.param_cache = %q", folder))
	heard := c.expectUnready("Not a directory")
	equal(t, strings.HasPrefix(heard, "READY=1\n") && strings.Count(heard, "\n") == 1, true)
	c.awaitLog("started, but not ready")
	c.awaitWatched(health.HealthCheckResponse_NOT_SERVING)
	check(os.Remove(folder))
	check(os.Mkdir(folder, 0o700))
	c.expectUnready("there are no keys")
	install(folder)
	c.expectReady()
	expectProof(t, c.prove(window), window)
}

func TestAFailedPreloadIsUnreadyUntilItsKeyComes(t *testing.T) {
	t.Parallel()
	folder := shortFolder(t)
	c := serveAndWatch(t, fmt.Sprintf("srs.param_cache = '%s'", folder), "srs.preload = ['wpost-2k']")
	c.expectUnready("cannot preload wpost-2k")
	install(folder)
	c.expectReady()
	equal(t, c.status("keys.0.tier"), any("hot"))
}

func TestACutWinningPoStKeyIsUnreadyButStopsNoOtherCircuit(t *testing.T) {
	folder := shortFolder(t)
	must(run(cuzk, "setup", "winning-2k", "--params", folder, "--seed", seed, "--device", "cpu"))
	path := must(filepath.Glob(folder + "/*.params"))[0]
	whole := must(os.ReadFile(path))
	check(os.Truncate(path, int64(len(whole)/2)))
	must(run(cuzk, "setup", "wpost-2k", "--params", folder, "--seed", seed, "--device", "cpu"))

	c := serveAndWatch(t, fmt.Sprintf("srs.param_cache = '%s'", folder), "srs.preload_winning = true")
	c.expectUnready(filepath.Base(path))
	expectNoProof(t, c.prove(winning), "FAILED", "cut short")
	expectProof(t, c.prove(window), window)
	check(os.WriteFile(path, whole, 0o600))
	c.expectReady()
	expectProof(t, c.prove(winning), winning)
}

func TestAHungGPUIsUnreadyAnswersACancelAndDoesNotStopTheExit(t *testing.T) {
	t.Parallel()
	d := configure(t, toyKeys)
	c := watchHealth(d, func(name string) { d.launchToy("export CUZK_STALL_SECONDS=2 NOTIFY_SOCKET=" + name) })
	c.expectReady()
	hung := d.proveHung("first")
	c.expectUnready("device 0")
	c.awaitWatched(health.HealthCheckResponse_NOT_SERVING)
	d.order("release")
	expectCompleted(t, <-hung)
	c.expectReady()

	hung = d.proveHung("second")
	c.expectUnready("device 0")
	d.ask("CancelProof", client.Fields{"jobId": "second"})
	expectNoProof(t, <-hung, "CANCELLED")
	c.systemd.Close()
	d.signal(syscall.SIGTERM)
	d.expectExit(0)
	contains(t, d.log.String(), gaveUp)
}

func TestCancelAndAwaitReachTheLiveJobOfAFailedId(t *testing.T) {
	d := startFaulty(t)
	expectNoProof(t, d.prove(named(damaged(window), "again")), "FAILED")
	running := d.proveHeld(t.Context(), d.conn, named(window, "again"))
	equal(t, d.ask("AwaitProof", client.Fields{"jobId": "again", "timeoutMs": 1})["status"], any("TIMEOUT"))
	must(run(cuzk, "cancel", "again", "--addr", d.address))
	expectNoProof(t, <-running, "CANCELLED")

	running = d.proveHeld(t.Context(), d.conn, named(window, "again"))
	d.order("release")
	expectProof(t, d.result("again"), window)
	expectProof(t, <-running, window)
}
