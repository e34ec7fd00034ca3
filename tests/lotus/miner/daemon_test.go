package miner

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// daemon can be stopped and started again, with the same folders.
type daemon struct {
	t           *testing.T
	folder      string
	options     []string
	environment []string
	secrets     []string
	command     *exec.Cmd
	ended       chan struct{}
}

var devKeys = []string{"--dev-keys", "9"}

func keysIn(folder string) []string { return []string{"--params", folder, "--allow-dev-params"} }

func newDaemon(m *miner, keys []string, tasks string, settings ...string) *daemon {
	folder := must(os.MkdirTemp("", "cuzk-")) // short enough for a socket
	m.t.Cleanup(func() { os.RemoveAll(folder) })
	d := &daemon{t: m.t, folder: folder, secrets: []string{m.adminToken, m.workersToken, m.readToken},
		environment: []string{"MINER_API_INFO=" + m.apiInfo(), "XDG_STATE_HOME=" + folder}}
	d.options = slices.Concat(keys, []string{"-c", os.DevNull, "-l", d.socket(), "--device", "cpu", "--lotus"})
	d.set("lotus.listen=127.0.0.1:0", "srs.preload_winning=false")
	if tasks != "" {
		d.set("lotus.tasks=" + tasks)
	}
	d.set(settings...)
	return d
}

// join starts a daemon, and waits for a worker for each task.
func join(m *miner, keys []string, tasks string, settings ...string) *daemon {
	m.t.Helper()
	d := newDaemon(m, keys, tasks, settings...)
	d.start()
	m.awaitWorkers(strings.Count(tasks, ",") + 1)
	return d
}

func (d *daemon) set(settings ...string) {
	for _, setting := range settings {
		d.options = append(d.options, "--set", setting)
	}
}

func (d *daemon) socket() string { return "unix://" + d.folder + "/socket" }
func (d *daemon) ledger() string { return filepath.Join(d.folder, "cuzk", "lotus") }
func (d *daemon) log() string    { return string(must(os.ReadFile(filepath.Join(d.folder, "log")))) }

// run gives a command the daemon's settings.
func (d *daemon) run(status int, words ...string) string {
	d.t.Helper()
	output := runProgram(d.t, status, d.environment, slices.Concat([]string{cuzk}, words, d.options)...)
	assertLacks(d.t, output, d.secrets...)
	return output
}

func (d *daemon) jobs() string {
	return runProgram(d.t, 0, nil, cuzk, "jobs", "--json", "--addr", d.socket())
}

// start keeps the workers' port for the next start. Unless the daemon is killed, it must end cleanly with the test.
func (d *daemon) start() {
	d.t.Helper()
	log := must(os.Create(filepath.Join(d.folder, "log")))
	defer log.Close()
	command, ended := exec.Command(cuzk, append([]string{"serve"}, d.options...)...), make(chan struct{})
	command.Env, command.Stderr = append(os.Environ(), d.environment...), log
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	check(command.Start())
	go func() {
		command.Wait()
		close(ended)
	}()
	d.command, d.ended = command, ended
	d.t.Cleanup(func() {
		if d.t.Failed() {
			d.kill()
			d.t.Log(d.log())
		} else if !d.hasEnded() {
			d.stop()
		}
	})
	d.set("lotus.listen=" + d.awaitLog(`workers listen on (\S+)\n`)[1])
}

func (d *daemon) hasEnded() bool {
	select {
	case <-d.ended:
		return true
	default:
		return false
	}
}

func (d *daemon) awaitLog(pattern string) (match []string) {
	d.t.Helper()
	eventually(d.t, pattern, func() bool {
		ended := d.hasEnded()
		if match = regexp.MustCompile(pattern).FindStringSubmatch(d.log()); match == nil && ended {
			d.t.Fatalf("the daemon ended without saying %q:\n%s", pattern, d.log())
		}
		return match != nil
	})
	return match
}

func (d *daemon) signal(signal syscall.Signal) { d.command.Process.Signal(signal) }

func (d *daemon) kill() {
	d.signal(syscall.SIGKILL)
	<-d.ended
}

func (d *daemon) awaitExit() {
	d.t.Helper()
	eventually(d.t, "the daemon's end", d.hasEnded)
	if !d.command.ProcessState.Success() {
		d.t.Fatalf("%v:\n%s", d.command.ProcessState, d.log())
	}
	assertLacks(d.t, d.log(), d.secrets...)
}

func (d *daemon) stop() {
	d.t.Helper()
	d.signal(syscall.SIGTERM)
	d.awaitExit()
}
