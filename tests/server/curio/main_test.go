package curio_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"cuzk/tests/curio/client"
)

const seed = "7"

var (
	cuzk, faultyDaemon = os.Getenv("CUZK"), os.Getenv("CUZK_FAULTY_DAEMON")
	keyFolder          string // wpost-2k's development keys, and winning-2k's .vk

	// Two WindowPoSt partitions of one deadline differ only in their sectors: Curio gives them the same id.
	window, otherWindow, winning, poRep, snap client.Request
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func run(command ...string) (string, error) {
	output, err := exec.Command(command[0], command[1:]...).CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%v: %w: %s", command, err, output)
	}
	return string(output), err
}

func readRequest(name string) client.Request {
	return must(client.ReadRequest("../../data/requests/" + name + ".json")).AsCurio()
}

func TestMain(m *testing.M) {
	if cuzk == "" || faultyDaemon == "" {
		fmt.Println("skipped: CUZK and CUZK_FAULTY_DAEMON must name the programs to test")
		return
	}
	window, winning = readRequest("wpost-2k"), readRequest("winning-2k")
	poRep, snap = readRequest("porep-2k-type5"), readRequest("snap-2k")
	otherWindow = window
	otherWindow.VanillaProofs = window.VanillaProofs[1:]
	keyFolder = must(os.MkdirTemp("", "cuzk"))
	defer os.RemoveAll(keyFolder)
	must(run(cuzk, "setup", "wpost-2k", "--params", keyFolder, "--seed", seed, "--device", "cpu"))
	must(run(cuzk, "setup", "winning-2k", "--params", keyFolder, "--seed", seed, "--device", "cpu", "--vk-only"))
	m.Run()
}

func named(request client.Request, id string) client.Request {
	request.RequestID = id
	return request
}

// damaged spoils the last root of each vanilla proof, which only hashing can tell.
func damaged(request client.Request) client.Request {
	request.VanillaProofs = slices.Clone(request.VanillaProofs)
	for i, proof := range request.VanillaProofs {
		request.VanillaProofs[i] = slices.Clone(proof)
		request.VanillaProofs[i][len(proof)-40] ^= 1
	}
	return request
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in %q", part, text)
		}
	}
}

func expectCode(t *testing.T, err error, code codes.Code, parts ...string) {
	t.Helper()
	if status.Code(err) != code {
		t.Errorf("got %v, want %v", err, code)
	}
	contains(t, status.Convert(err).Message(), parts...)
}

// expectNoProof wants a call that succeeded, with this status, a message, and no proof or timings.
func expectNoProof(t *testing.T, got answer, status string, parts ...string) {
	t.Helper()
	if got.err != nil || got.Status != status || got.ErrorMessage == "" || len(got.Proof) > 0 || got.TotalMs > 0 {
		t.Errorf("got %+v, want %s", got, status)
	}
	contains(t, got.ErrorMessage, parts...)
}

func expectProof(t *testing.T, got answer, request client.Request) {
	t.Helper()
	if got.err != nil || got.Err() != nil {
		t.Errorf("%s: got no proof: %v, %v", request.RequestID, got.err, got.Err())
		return
	}
	folder := t.TempDir()
	requestFile, proofFile := filepath.Join(folder, "request.json"), filepath.Join(folder, "proof")
	check(os.WriteFile(requestFile, must(json.Marshal(request)), 0o600))
	check(os.WriteFile(proofFile, got.Proof, 0o600))
	if _, err := run(cuzk, "verify", requestFile, proofFile, "--params", keyFolder); err != nil {
		t.Errorf("%s: %v", request.RequestID, err)
	}
}

// toy is a request for launchToy's daemon, as large as Curio's are where it matters: grpc-go repeats a call by itself
// only if its message is under 256 KiB.
func toy(kind int, id string) client.Request {
	size := 300 << 10
	if kind == client.WinningPoSt {
		size = 160 << 10
	}
	return client.Request{RequestID: id, ProofKind: kind, VanillaProof: make([]byte, size)}
}

// slow makes a toy request wait while the daemon has the order hold-decodes.
func slow(request client.Request) client.Request {
	request.MinerID = 16
	return request
}

// expectCompleted is for toy proofs, which only the daemon itself can verify.
func expectCompleted(t *testing.T, got answer) {
	t.Helper()
	if got.err != nil || got.Err() != nil || len(got.Proof) == 0 {
		t.Errorf("got no proof: %v, %v", got.err, got.Err())
	}
}
