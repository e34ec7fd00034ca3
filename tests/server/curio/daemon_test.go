// Package curio_test tests real daemons through grpc-go. ctest runs it, and names the programs in CUZK and
// CUZK_FAULTY_DAEMON.
package curio_test

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"google.golang.org/grpc"

	"cuzk/tests/curio/client"
)

// Only a hang gets near this, however loaded the machine is.
const patience = 10 * time.Minute

type lockedBuffer struct {
	mutex sync.Mutex
	text  bytes.Buffer
}

func (b *lockedBuffer) Write(data []byte) (int, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.text.Write(data)
}

func (b *lockedBuffer) String() string {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.text.String()
}

type daemon struct {
	t       *testing.T
	folder  string
	config  string
	process *exec.Cmd
	prepare func(*exec.Cmd) // may change the process before it starts
	exited  chan struct{}
	awaited bool
	log     lockedBuffer
	orders  io.Writer
	replies *bufio.Reader

	address, statusAddress string
	conn                   *grpc.ClientConn
}

// shortFolder is t.TempDir with a name that leaves room for a socket's.
func shortFolder(t *testing.T) string {
	folder := must(os.MkdirTemp("", "cuzk"))
	t.Cleanup(func() { os.RemoveAll(folder) })
	return folder
}

// configure writes a configuration. Each setting is a line of TOML, and replaces a default with the same key.
// "-KEY" only removes one.
func configure(t *testing.T, settings ...string) *daemon {
	d := &daemon{t: t, folder: shortFolder(t), exited: make(chan struct{})}
	d.config = filepath.Join(d.folder, "cuzk.toml")
	d.rewrite(settings...)
	return d
}

func (d *daemon) rewrite(settings ...string) {
	var lines []string
	seen := map[string]bool{}
	for _, line := range append(settings[:len(settings):len(settings)],
		fmt.Sprintf("daemon.listen = 'unix://%s/run/cuzk.sock'", d.folder), "daemon.status_listen = '127.0.0.1:0'",
		fmt.Sprintf("srs.param_cache = '%s'", keyFolder), "srs.allow_dev_params = true", "gpus.backend = 'cpu'",
		"srs.preload_winning = false", "synthesis.threads = 2") {
		key := strings.TrimPrefix(strings.Fields(line)[0], "-")
		if !seen[key] && line[0] != '-' {
			lines = append(lines, line)
		}
		seen[key] = true
	}
	check(os.WriteFile(d.config, []byte(strings.Join(lines, "\n")), 0o600))
}

// launch runs a command line that serves d's configuration. Unless the test waits for its exit, it must later stop
// cleanly, which is also how a sanitizer's finding fails the test.
func (d *daemon) launch(environment []string, command ...string) *daemon {
	d.process = exec.Command(command[0], command[1:]...)
	d.process.Env = append(append(os.Environ(), "RUST_LOG=", "NOTIFY_SOCKET="), environment...)
	d.process.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	d.process.Stderr = &d.log
	if d.prepare != nil {
		d.prepare(d.process)
	}
	d.orders, d.replies = must(d.process.StdinPipe()), bufio.NewReader(must(d.process.StdoutPipe()))
	check(d.process.Start())
	go func() {
		_ = d.process.Wait()
		close(d.exited)
	}()
	d.t.Cleanup(func() {
		if !d.awaited && !d.t.Failed() {
			d.signal(syscall.SIGTERM)
			d.expectExit(0)
		}
		_ = d.process.Process.Kill()
		<-d.exited
		if d.t.Failed() {
			d.t.Logf("the daemon's log:\n%s", d.log.String())
		}
	})
	return d
}

func (d *daemon) serve(environment ...string) *daemon {
	return d.launch(environment, cuzk, "-c", d.config)
}

func (d *daemon) connect() *daemon {
	d.address = d.awaitLog(`gRPC listens on ([^\s"]+)`)
	d.statusAddress = d.awaitLog(`HTTP listens on ([^\s"]+)|no status port`)
	d.conn = d.dial()
	return d
}

func (d *daemon) ready() *daemon {
	d.connect().awaitLog(`\bready("|\n)|started, but not ready`)
	return d
}

// start runs cuzk itself.
func start(t *testing.T, settings ...string) *daemon {
	return configure(t, settings...).serve().ready()
}

// startFaulty runs the daemon whose devices take orders.
func startFaulty(t *testing.T, settings ...string) *daemon {
	d := configure(t, settings...)
	return d.launch(nil, faultyDaemon, d.config).ready()
}

// launchToy runs that daemon on circuits that take milliseconds. A shell runs `first` before it.
func (d *daemon) launchToy(first string, order ...string) *daemon {
	return d.launch([]string{"CUZK_TOY=1"},
		append([]string{"sh", "-c", first + `; exec "$@"`, "sh", faultyDaemon, d.config}, order...)...)
}

const toyKeys = "srs.dev_keys = " + seed

func startToy(t *testing.T, settings ...string) *daemon {
	return configure(t, append(settings, toyKeys)...).launchToy("ulimit -n 1024").ready()
}

// order takes the words that faulty_daemon.c lists.
func (d *daemon) order(words string) {
	must(fmt.Fprintln(d.orders, words))
	equal(d.t, must(d.replies.ReadString('\n')), words+"\n")
}

func (d *daemon) dial(options ...grpc.DialOption) *grpc.ClientConn {
	conn := must(client.Dial(d.address, options...))
	d.t.Cleanup(func() { conn.Close() })
	return conn
}

func (d *daemon) signal(signal syscall.Signal) {
	_ = d.process.Process.Signal(signal)
}

func (d *daemon) expectExit(status int) {
	d.t.Helper()
	d.awaited = true
	select {
	case <-d.exited:
	case <-time.After(patience):
		d.t.Error("the daemon did not exit")
		return
	}
	if got := d.process.ProcessState.ExitCode(); got != status {
		d.t.Errorf("the daemon ended with %v, not status %d", d.process.ProcessState, status)
	}
}

func (d *daemon) await(what string, done func() bool) {
	d.t.Helper()
	for start := time.Now(); !done(); time.Sleep(5 * time.Millisecond) {
		select {
		case <-d.exited:
			if !done() {
				d.t.Fatalf("the daemon exited before %s", what)
			}
		default:
		}
		if time.Since(start) > patience {
			d.t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// awaitLog gives the pattern's first group, if it has one.
func (d *daemon) awaitLog(pattern string) string {
	d.t.Helper()
	expression := regexp.MustCompile(pattern)
	d.await("a log line with "+pattern, func() bool { return expression.MatchString(d.log.String()) })
	return append(expression.FindStringSubmatch(d.log.String()), "")[1]
}

func (d *daemon) get(path string) (*http.Response, string) {
	response := must(http.Get("http://" + d.statusAddress + path))
	defer response.Body.Close()
	return response, string(must(io.ReadAll(response.Body)))
}

// dig follows a path such as "gpu_workers.0.state" through decoded JSON.
func dig(value any, path string) (found any, ok bool) {
	for step := range strings.SplitSeq(path, ".") {
		switch outer := value.(type) {
		case map[string]any:
			value, ok = outer[step]
		case []any:
			index := must(strconv.Atoi(step))
			if ok = index < len(outer); ok {
				value = outer[index]
			}
		default:
			ok = false
		}
		if !ok {
			return nil, false
		}
	}
	return value, true
}

func (d *daemon) getJSON(path string) (document any) {
	_, body := d.get(path)
	check(json.Unmarshal([]byte(body), &document))
	return document
}

func (d *daemon) status(path string) any {
	value, _ := dig(d.getJSON("/status"), path)
	return value
}

func (d *daemon) awaitStatus(path string, want any) {
	d.t.Helper()
	d.await(fmt.Sprint(path, " = ", want), func() bool { return fmt.Sprint(d.status(path)) == fmt.Sprint(want) })
}

// metrics maps each series, with its labels, to its value.
func (d *daemon) metrics() map[string]float64 {
	_, body := d.get("/metrics")
	series := map[string]float64{}
	for line := range strings.Lines(body) {
		if name, value, _ := strings.Cut(strings.TrimSpace(line), " "); name != "#" {
			series[name] = must(strconv.ParseFloat(value, 64))
		}
	}
	return series
}

var idleGauges = regexp.MustCompile(`^cuzk_(queue_depth|running_jobs|stalled_jobs|synthesis_active|witnesses_held|` +
	`partitions_|jobs_|key_users|device_queued|memory_used_bytes\{use="(requests|witnesses)")`)

// awaitIdle waits until every gauge of work is zero.
func (d *daemon) awaitIdle() {
	d.t.Helper()
	d.await("every gauge is zero", func() bool {
		for name, value := range d.metrics() {
			if value != 0 && idleGauges.MatchString(name) {
				return false
			}
		}
		return true
	})
	equal(d.t, fmt.Sprint(d.status("buffers")),
		"map[aux_in_flight:0 pending_handles:0 provers_in_flight:0 shells_in_flight:0 synth_in_flight:0]")
	d.awaitStatus("gpu_workers.0.state", "idle")
}

func (d *daemon) call(method string, request, response any) error {
	ctx, cancel := context.WithTimeout(d.t.Context(), patience)
	defer cancel()
	return client.Call(ctx, d.conn, method, request, response)
}

// ask makes a call that must succeed.
func (d *daemon) ask(method string, request any) (response client.Fields) {
	d.t.Helper()
	if err := d.call(method, request, &response); err != nil {
		d.t.Fatalf("%s: %v", method, err)
	}
	return response
}

func (d *daemon) submit(request client.Request) string {
	d.t.Helper()
	return d.ask("SubmitProof", request)["jobId"].(string)
}

type answer struct {
	client.Result
	err error
}

func proveLater(ctx context.Context, conn *grpc.ClientConn, request client.Request) <-chan answer {
	answers := make(chan answer, 1)
	go func() {
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		result, err := client.Prove(ctx, conn, request)
		answers <- answer{result, err}
	}()
	return answers
}

func (d *daemon) prove(request client.Request) answer {
	return <-proveLater(d.t.Context(), d.conn, request)
}

func (d *daemon) result(job string) (got answer) {
	got.err = d.call("AwaitProof", client.Fields{"jobId": job}, &got.Result)
	return got
}

// proveHeld starts a proof, and returns once the faulty daemon's device is stuck in it.
func (d *daemon) proveHeld(ctx context.Context, conn *grpc.ClientConn, request client.Request) <-chan answer {
	d.t.Helper()
	d.order("hold")
	answers := proveLater(ctx, conn, request)
	d.awaitStatus("gpu_workers.0.state", "proving")
	return answers
}
