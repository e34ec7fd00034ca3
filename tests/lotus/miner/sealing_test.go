package miner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/filecoin-project/go-statestore"
	"github.com/filecoin-project/lotus/storage/sealer"
	"github.com/filecoin-project/lotus/storage/sealer/storiface"
)

// ofAnotherSector fails quickly, after it has been accepted.
func ofAnotherSector(number uint64) request {
	wrong := porep
	wrong.SectorNumber = number
	return wrong
}

func (d *daemon) assertLedgerHas(count int) {
	d.t.Helper()
	eventually(d.t, fmt.Sprint(count, " files in the ledger"), func() bool { return len(must(os.ReadDir(d.ledger()))) == count })
}

func assertCode(t *testing.T, err error, code storiface.ErrorCode) {
	t.Helper()
	if failure, ok := errors.AsType[*storiface.CallError](err); !ok || failure.Code != code {
		t.Fatalf("expected code %d, and got: %v", code, err)
	}
}

// runningCall waits until the miner has a call's id.
func (m *miner) runningCall() (id storiface.CallID) {
	m.t.Helper()
	eventually(m.t, "a running call", func() bool {
		for _, jobs := range m.WorkerJobs() {
			for _, job := range jobs {
				id = job.ID
			}
		}
		var states []sealer.WorkState
		check(statestore.New(m.work).List(&states))
		return id != storiface.UndefCall && len(states) == 1 && states[0].WorkerCall == id
	})
	return id
}

func TestTheDefaultIsSealingAloneWithEnoughAtOnce(t *testing.T) {
	t.Parallel()
	m := newMiner(t)
	join(m, devKeys, "")
	worker := m.workers()[0]
	assertHas(t, worker.Tasks, "seal/v0/commit/2", "seal/v0/provereplicaupdate/2")
	if limit := worker.Info.Resources.ResourceSpec(10, "seal/v0/commit/2").MaxConcurrent; limit != 3 || len(worker.Tasks) != 2 {
		t.Fatal(limit, worker.Tasks)
	}
}

func TestEveryCallOfACrowdGetsItsOwnAnswerThroughASmallQueue(t *testing.T) {
	t.Parallel()
	m := newMiner(t)
	d := join(m, devKeys, "", "scheduler.max_queued_jobs=1")
	var results []<-chan outcome
	for number := range uint64(8) {
		results = append(results, inBackground(func() outcome { return m.commit2(t.Context(), ofAnotherSector(number)) }))
	}
	for number, result := range results {
		err := (<-result).err
		assertCode(t, err, storiface.ErrUnknown)
		assertHas(t, err, fmt.Sprintf("and sector_number %d:", number))
	}
	short := snap
	short.VanillaProofs = [][]byte{}
	assertHas(t, m.proveUpdate(t.Context(), short).err, "has 0 proofs")
	d.assertLedgerHas(0)
}

// holdsJobs makes a sealing job wait an hour for a second one, which costs no time of the CPU.
var holdsJobs = []string{"scheduler.max_batch_size=2", "scheduler.max_batch_wait_ms=3600000"}

func TestACrashFailsTheAcceptedCall(t *testing.T) {
	t.Parallel()
	m := newMiner(t)
	d := join(m, devKeys, "", holdsJobs...)
	result := inBackground(func() outcome { return m.commit2(t.Context(), porep) })
	m.runningCall()
	d.kill()
	d.start()
	assertCode(t, (<-result).err, storiface.ErrTempWorkerRestart)
	assertHas(t, m.commit2(t.Context(), ofAnotherSector(7)).err, "and sector_number 7")
	d.assertLedgerHas(0)
	former := dial(m.workerURLs()[0], m.workersToken)
	if tasks := must(former.TaskTypes(t.Context())); len(tasks) > 0 || must(former.Session(t.Context())) != sealer.ClosedWorkerID {
		t.Fatal("the first daemon's worker is still there, with", tasks)
	}
}

func TestASecondSignalFailsTheAcceptedCall(t *testing.T) {
	t.Parallel()
	m := newMiner(t)
	d := join(m, devKeys, "", holdsJobs...)
	result := inBackground(func() outcome { return m.commit2(t.Context(), porep) })
	m.runningCall()
	d.signal(syscall.SIGTERM)
	d.signal(syscall.SIGINT)
	assertCode(t, (<-result).err, storiface.ErrTempUnknown)
	d.awaitExit()
}

func TestAMinerThatRestartsInMidJobGetsItsWorkerAndItsResult(t *testing.T) {
	t.Parallel()
	m := newMiner(t)
	d := join(m, devKeys, "", holdsJobs...)
	ctx, cancel := context.WithCancel(t.Context())
	first := inBackground(func() outcome { return m.commit2(ctx, porep) })
	m.runningCall()
	cancel()
	<-first
	m.stop()
	d.awaitLog("waiting for the miner")
	runProgram(t, 0, nil, cuzk, "cancel", "lotus-f02475196-c2-168229961122", "--addr", d.socket())
	m.start()
	assertHas(t, m.commit2(t.Context(), porep).err, "cancelled on request")
	m.awaitWorkers(1)
	if count := strings.Count(d.log(), "porep-c2 accepted"); count != 1 {
		t.Fatalf("the job was sent %d times", count)
	}
}

func TestAResultIsSentUntilTheMinerHasIt(t *testing.T) {
	t.Parallel()
	m := newMiner(t)
	m.refusesResults.Store(true)
	d := join(m, devKeys, "")
	result := inBackground(func() outcome { return m.commit2(t.Context(), ofAnotherSector(7)) })
	eventually(t, "a second try", func() bool { return m.refusals.Load() >= 2 })
	d.stop()
	d.assertLedgerHas(1)
	m.refusesResults.Store(false)
	d.start()
	assertHas(t, (<-result).err, "and sector_number 7")
}

func TestTheLedgersFirstVersionIsReadAndOthersAreKept(t *testing.T) {
	t.Parallel()
	m := newMiner(t)
	d := join(m, devKeys, "", holdsJobs...)
	result := inBackground(func() outcome { return m.commit2(t.Context(), porep) })
	call := m.runningCall()
	d.kill()
	for name, text := range map[string]string{
		call.ID.String(): `{"version": 1, "miner": "f02475196", "miner_id": 2475196, "sector_number": 168229961122,
			"is_snap": false, "proof": "c3RvcmVk", "error_code": 0, "error": ""}`,
		"00000000-0000-0000-0000-000000000001": `{"version": 2}`,
		"00000000-0000-0000-0000-000000000002": `{"version": 1, "mi`,
	} {
		check(os.WriteFile(filepath.Join(d.ledger(), name+".json"), []byte(text), 0o600))
	}
	d.start()
	if returned := <-result; string(returned.proof) != "stored" {
		t.Fatal(returned)
	}
	d.awaitLog("version: is 2, and this cuzk reads 1")
	d.awaitLog("0002.json is left alone")
	d.assertLedgerHas(2)
}
