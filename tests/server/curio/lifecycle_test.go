package curio_test

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"cuzk/tests/curio/client"
)

const failedToStart = 2

func expectNoStart(d *daemon, parts ...string) {
	d.t.Helper()
	d.expectExit(failedToStart)
	contains(d.t, d.log.String(), parts...)
}

func TestTheSecondSignalCancels(t *testing.T) {
	d := startFaulty(t)
	running := d.proveHeld(t.Context(), d.conn, window)
	d.signal(syscall.SIGINT)
	d.awaitLog("draining")
	d.signal(syscall.SIGINT)
	expectNoProof(t, <-running, "CANCELLED", "shutting down")
	d.expectExit(0)
}

func TestALostDeviceEndsTheDaemonWithAnError(t *testing.T) {
	d := startFaulty(t)
	running := d.proveHeld(t.Context(), d.conn, window)
	d.order("lose")
	d.order("release")
	expectNoProof(t, <-running, "FAILED")
	d.expectExit(2)
	contains(t, d.log.String(), "a device was lost")
}

func TestAStaleSocketIsReplacedAndALiveOneRefused(t *testing.T) {
	socket := filepath.Join(shortFolder(t), "cuzk.sock")
	listen := fmt.Sprintf("daemon.listen = 'unix://%s'", socket)
	check(os.WriteFile(socket, []byte("precious"), 0o600))
	expectNoStart(configure(t, listen).serve(), socket, "not a socket")
	equal(t, string(must(os.ReadFile(socket))), "precious")
	check(os.Remove(socket))

	first := configure(t, listen, "daemon.socket_mode = '0660'").serve("TMPDIR=" + socket + ".absent").ready()
	equal(t, must(os.Stat(socket)).Mode().Perm(), 0o660)
	equal(t, len(must(os.ReadDir(filepath.Dir(socket)))), 1)
	expectNoStart(configure(t, listen).serve(), socket, "another process")
	first.ask("GetStatus", client.Fields{})
	first.signal(syscall.SIGKILL)
	first.expectExit(-1)
	start(t, listen).ask("GetStatus", client.Fields{})
}

func TestATakenPortStopsGRPCButNotForStatus(t *testing.T) {
	taken := must(net.Listen("tcp", "127.0.0.1:0"))
	defer taken.Close()
	expectNoStart(configure(t, fmt.Sprintf("daemon.listen = '%s'", taken.Addr())).serve(), "in use")
	d := start(t, fmt.Sprintf("daemon.status_listen = '%s'", taken.Addr()))
	contains(t, d.log.String(), "no status port", "in use")
	d.ask("GetStatus", client.Fields{})
}

func TestStartUpSaysWhatIsWrong(t *testing.T) {
	expectNoStart(configure(t, "-gpus.backend").serve("CUDA_VISIBLE_DEVICES="), "--device cpu")
	expectNoStart(configure(t, "logging.level = 'info'", "memory.total_budget = 'lots'").serve(),
		"cuzk.toml: line 2: memory.total_budget")
}

func TestLogsCanBeJSONAndRustLogSetsTheLevel(t *testing.T) {
	d := configure(t, "logging.format = 'json'", "logging.level = 'error'", "gpus.gpu_threads = 4", "colour = 'red'")
	d.launch([]string{"RUST_LOG=cuzk=info"}, cuzk, "-c", d.config, "--log-level", "warn").ready()
	d.prove(client.Request{RequestID: "a\"\nb", ProofKind: client.Snap})
	d.signal(syscall.SIGTERM)
	d.expectExit(0)
	contains(t, d.log.String(), "gpus.gpu_threads has no effect", "colour is not a known key")
	namesTheJob := false
	for line := range strings.Lines(d.log.String()) {
		var event struct{ Job string }
		check(json.Unmarshal([]byte(line), &event))
		namesTheJob = namesTheJob || event.Job == "a\"\nb"
	}
	equal(t, namesTheJob, true)
}

func TestThreadsFollowAffinity(t *testing.T) {
	firstCPU := regexp.MustCompile(`Cpus_allowed_list:\s*(\d+)`).FindSubmatch(must(os.ReadFile("/proc/self/status")))
	if firstCPU == nil {
		t.Skip("this kernel does not show the affinity mask")
	}
	d := configure(t, "-synthesis.threads")
	d.launch(nil, "taskset", "-c", string(firstCPU[1]), cuzk, "-c", d.config).ready()
	equal(t, d.status("synthesis.threads"), any(1.0))
	expectProof(t, d.prove(window), window)
}

// manager stands in for systemd's end of NOTIFY_SOCKET.
type manager struct{ net.PacketConn }

func newManager(t *testing.T, name string) manager {
	socket := must(net.ListenPacket("unixgram", name))
	t.Cleanup(func() { socket.Close() })
	check(socket.SetDeadline(time.Now().Add(patience)))
	return manager{socket}
}

// hear reads up to the next message that has these words, and gives it.
func (m manager) hear(words string) string {
	for buffer := make([]byte, 8192); ; {
		length, _, err := m.ReadFrom(buffer)
		check(err)
		if message := string(buffer[:length]); strings.Contains(message, words) {
			return message
		}
	}
}

func TestSystemdHearsOfReadinessAndStopping(t *testing.T) {
	folder := shortFolder(t)
	for _, name := range []string{folder + "/notify", "@" + folder} {
		systemd := newManager(t, name)
		d := configure(t).serve("NOTIFY_SOCKET=" + name)
		equal(t, systemd.hear("READY=1"), "READY=1\nSTATUS=ready")
		equal(t, d.connect().status("state"), any("ready"))
		d.signal(syscall.SIGTERM)
		systemd.hear("STOPPING=1")
		d.expectExit(0)
	}
}

func TestAManagerThatDoesNotListenHoldsUpNoProof(t *testing.T) {
	name := shortFolder(t) + "/notify"
	systemd := newManager(t, name)
	for full := false; !full; {
		filler := must(syscall.Socket(syscall.AF_UNIX, syscall.SOCK_DGRAM|syscall.SOCK_CLOEXEC, 0))
		full = syscall.Sendto(filler, nil, syscall.MSG_DONTWAIT, &syscall.SockaddrUnix{Name: name}) != nil
		check(syscall.Close(filler))
	}
	d := configure(t).serve("NOTIFY_SOCKET=" + name).ready()
	expectProof(t, d.prove(window), window)
	systemd.hear("READY=1")
	systemd.Close()
}
