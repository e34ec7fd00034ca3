package miner

import (
	"os"
	"testing"
)

// One daemon proves all four kinds. It drains while the last two are in hand, and so must finish and return them.
func TestReferenceAcceptsEveryKind(t *testing.T) {
	reference := os.Getenv("CUZK_REFERENCE")
	if reference == "" {
		t.Skip("this needs CUZK_REFERENCE")
	}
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
