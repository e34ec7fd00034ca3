package miner

import (
	"context"
	"fmt"
	"slices"
	"syscall"
	"testing"
)

func TestPostIsProvedFromSealedAndUpdatedSectors(t *testing.T) {
	t.Parallel()
	m := newMiner(t)
	sectors := window.sectors()
	sectors[1].info.SectorKey = &sectors[0].info.SealedCID
	m.addNode(sectors[0])
	m.addNode(sectors[1])
	d := join(m, keysIn(postKeys), "window_post")
	m.proveWindow(t.Context(), window, sectors).assertValid(t, cuzk, window, postKeys)
	assertHas(t, runProgram(t, 0, nil, cuzk, "metrics", "--addr", d.socket()), `cuzk_proofs_completed{proof_kind="window_post"} 1`)
	assertHas(t, d.jobs(), `"state": "completed"`, `"peer": "127.0.0.1:`)
	assertHas(t, m.proveWinning(t.Context()).err, "the miner tried to do this itself")
}

func TestMissingAndBadSectorsAreSkippedAtOnce(t *testing.T) {
	t.Parallel()
	m := newMiner(t)
	sectors := window.sectors()
	d := join(m, keysIn(postKeys), "window_post")
	m.addNode(sectors[1].withBadSibling())
	m.proveWindow(t.Context(), window, sectors).assertSkipped(t, sectors...)
	d.awaitLog("the miner knows of no copy(?s:.*)the leaf does not open")

	m.addNode(sectors[0])
	m.proveWindow(t.Context(), window, sectors).assertSkipped(t, sectors[1])
	if rest := m.proveWindow(t.Context(), window, sectors[:1]); len(rest.proof) != 192 {
		t.Fatal(rest.err)
	}
}

func TestEachCopyIsTried(t *testing.T) {
	t.Parallel()
	m := newMiner(t)
	sectors := window.sectors()
	short, ofAnother := sectors[0], sectors[0]
	short.vanilla, ofAnother.vanilla = short.vanilla[:100], sectors[1].vanilla
	m.addNode(sectors...).Close()
	m.addNode(short, sectors[1].withBadSibling())
	m.addNode(ofAnother, sectors[1].withBadSibling())
	join(m, keysIn(postKeys), "window_post")
	m.proveWindow(t.Context(), window, sectors).assertSkipped(t, sectors...)
	m.addNode(sectors...)
	for range 4 { // the index gives the copies in a random order
		m.proveWindow(t.Context(), window, sectors).assertValid(t, cuzk, window, postKeys)
	}
}

func TestWinningPostNamesItsUnreadableSector(t *testing.T) {
	t.Parallel()
	m := newMiner(t)
	m.addNode(winning.sectors()[0].withBadSibling())
	join(m, keysIn(postKeys), "winning_post")
	assertHas(t, m.proveWinning(t.Context()).err, "cannot read sector 168229961122", "does not open")
	m.addNode(winning.sectors()...)
	m.proveWinning(t.Context()).assertValid(t, cuzk, winning, postKeys)
}

// Nothing is proved, so the 32 GiB key is never made.
func TestAHungNodeCostsOnlyItsOwnSectors(t *testing.T) {
	t.Parallel()
	request := sample(t, "wpost-32g", "--sectors", "60")
	sectors := request.sectors()
	slices.SortFunc(sectors, func(a, b sector) int { return int(a.info.SectorNumber) - int(b.info.SectorNumber) })
	m := newMiner(t, func(m *miner) { m.sectorSize = 32 << 30 })
	hung := m.addNode(sectors[:50]...)
	hung.hang()
	m.addNode(sectors[50:]...)
	d := join(m, devKeys, "window_post", "lotus.read_timeout=3s", "lotus.parallel_reads=4")
	m.proveWindow(t.Context(), request, sectors).assertSkipped(t, sectors[:50]...)
	if reads := hung.reads.Load(); reads > 2*(4+2) {
		t.Fatalf("the hung node was asked %d times", reads)
	}
	d.awaitLog("no answer came in time(?s:.*)50 of 60 sectors are skipped")
	assertHas(t, d.jobs(), `"state": "failed"`, fmt.Sprintf("they are skipped: %d", sectors[0].info.SectorNumber))
	assertHas(t, runProgram(t, 0, nil, cuzk, "metrics", "--addr", d.socket()), `cuzk_proofs_failed_last_hour{proof_kind="window_post"} 1`)
}

func TestThePartitionHasATimeLimit(t *testing.T) {
	t.Parallel()
	m := newMiner(t)
	m.addNode(window.sectors()...).hang()
	d := join(m, keysIn(postKeys), "window_post", "lotus.read_timeout=1h", "lotus.partition_timeout=1s", "lotus.parallel_reads=1")
	m.proveWindow(t.Context(), window, window.sectors()).assertSkipped(t, window.sectors()...)
	d.awaitLog("lotus.partition_timeout ran out")
}

func TestAMinerThatGivesUpEndsTheReads(t *testing.T) {
	t.Parallel()
	m := newMiner(t)
	slow := m.addNode(window.sectors()...)
	slow.hang()
	d := join(m, keysIn(postKeys), "window_post", "lotus.read_timeout=1h")
	ctx, cancel := context.WithCancel(t.Context())
	result := inBackground(func() outcome { return m.proveWindow(ctx, window, window.sectors()) })
	eventually(t, "both reads at once", func() bool { return slow.reads.Load() == 2 })
	cancel()
	<-result
	d.awaitLog("the caller has left")
	assertHas(t, d.jobs(), `"state": "lost"`)
}

func TestADrainFinishesTheSlowPostAndTakesNoMore(t *testing.T) {
	t.Parallel()
	m := newMiner(t)
	slow := m.addNode(window.sectors()...)
	release := slow.hang()
	d := join(m, devKeys, "sealing,window_post", "lotus.read_timeout=1h")
	result := inBackground(func() outcome { return m.proveWindow(t.Context(), window, window.sectors()) })
	eventually(t, "a read", func() bool { return slow.reads.Load() > 0 })
	d.signal(syscall.SIGTERM)
	m.awaitWorkers(0)
	_, err := dial(m.workerURL("sealing"), m.workersToken).SealCommit2(t.Context(), porep.ref(5), porep.c1())
	assertHas(t, err, "draining")
	release()
	(<-result).assertValid(t, cuzk, window, postKeys)
	d.awaitExit()
}
