package miner

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/filecoin-project/lotus/storage/paths"
	"github.com/filecoin-project/lotus/storage/sealer"
	logging "github.com/ipfs/go-log/v2"
)

const patience = 5 * time.Minute

var (
	cuzk     = os.Getenv("CUZK_PROGRAM")
	postKeys string // of both PoSts at 2 KiB
)

func TestMain(m *testing.M) {
	paths.HeartbeatInterval = time.Second
	paths.SkippedHeartbeatThresh = time.Hour
	sealer.InitWait = 0
	logging.SetAllLoggers(logging.LevelFatal)
	for _, name := range []string{"RUST_LOG", "MINER_API_INFO", "STATE_DIRECTORY"} {
		os.Unsetenv(name)
	}
	os.Setenv("CUDA_VISIBLE_DEVICES", "")
	postKeys = must(os.MkdirTemp("", "cuzk-keys-"))
	defer os.RemoveAll(postKeys)
	for _, circuit := range []string{"wpost-2k", "winning-2k"} {
		must(exec.Command(cuzk, "setup", circuit, "--seed", "9", "--params", postKeys).Output())
	}
	m.Run()
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain for %s", what)
		}
	}
}

func assertHas(t *testing.T, value any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if text := fmt.Sprint(value); !strings.Contains(text, part) {
			t.Fatalf("%q is not in: %s", part, text)
		}
	}
}

func assertLacks(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Fatalf("%q is in: %s", part, text)
		}
	}
}

func runProgram(t *testing.T, status int, environment []string, words ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), words[0], words[1:]...)
	command.Env = append(os.Environ(), environment...)
	output, err := command.CombinedOutput()
	if command.ProcessState.ExitCode() != status {
		t.Fatalf("%v gave %v, not status %d:\n%s", words, err, status, output)
	}
	return string(output)
}
