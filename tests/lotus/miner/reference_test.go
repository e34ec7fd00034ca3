package miner

import (
	"os"
	"path/filepath"
	"testing"
)

func needReference(t *testing.T) string {
	reference := os.Getenv("CUZK_REFERENCE")
	if reference == "" {
		t.Skip("this needs CUZK_REFERENCE")
	}
	return reference
}

// One daemon proves all four kinds. It drains while the last two are in hand, and so must finish and return them.
func TestReferenceAcceptsEveryKind(t *testing.T) {
	reference := needReference(t)
	keys := t.TempDir()
	linkKeys(keys, postKeys)
	linkKeys(keys, os.Getenv("CUZK_SHARED_KEYS"))
	runProgram(t, 0, nil, cuzk, "setup", "snap-2k", "--params", keys)
	m := newMiner(t)
	m.addNode(window.sectors()...)
	d := join(m, keysIn(keys), "sealing,window_post,winning_post")
	m.proveWindow(t.Context(), window, window.sectors()).assertValid(t, reference, window, keys)
	m.addNode(winning.sectors()...) // a second copy of a sector, and the only one with this proof
	m.proveWinning(t.Context()).assertValid(t, reference, winning, keys)

	sealed := inBackground(func() outcome { return m.commit2(t.Context(), porep) })
	updated := inBackground(func() outcome { return m.proveUpdate(t.Context(), snap) })
	d.awaitLog("porep-c2 accepted")
	d.awaitLog("snap-update accepted")
	d.stop()
	(<-sealed).assertValid(t, reference, porep, keys)
	(<-updated).assertValid(t, reference, snap, keys)
	d.assertLedgerHas(0)
}

func TestANonInteractiveSectorGetsItsAggregate(t *testing.T) {
	reference := needReference(t)
	keys, requests := t.TempDir(), t.TempDir()
	linkKeys(keys, os.Getenv("CUZK_SHARED_KEYS"))
	runProgram(t, 0, nil, cuzk, "setup", "inner-product", "--params", keys, "--partitions", "13")
	runProgram(t, 0, nil, reference, "seal", "15", "--seed", "1", "--porep-only", "-o", requests)
	sealed := readRequest(filepath.Join(requests, "porep-2k-type15.json"))
	m := newMiner(t)
	join(m, keysIn(keys), "sealing")
	m.commit2(t.Context(), sealed).assertValid(t, reference, sealed, keys)
}
