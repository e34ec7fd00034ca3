package miner

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	commcid "github.com/filecoin-project/go-fil-commcid"
	"github.com/filecoin-project/go-state-types/abi"
	"github.com/filecoin-project/go-state-types/proof"
	"github.com/filecoin-project/lotus/storage/sealer/storiface"
)

// testMiner sealed the sectors of tests/data/requests.
const testMiner = 2475196

// request is a request file.
type request struct {
	path                         string
	RegisteredProof              int64  `json:",string"`
	SectorNumber                 uint64 `json:",string"`
	SectorSize                   uint64 `json:",string"`
	VanillaProof, Randomness     []byte
	VanillaProofs                [][]byte
	CommROld, CommRNew, CommDNew []byte
}

func readRequest(path string) request {
	r := request{path: path}
	check(json.Unmarshal(must(os.ReadFile(path)), &r))
	return r
}

var (
	porep   = readRequest("../../data/requests/porep-2k-type5.json")
	snap    = readRequest("../../data/requests/snap-2k.json")
	window  = readRequest("../../data/requests/wpost-2k.json")
	winning = readRequest("../../data/requests/winning-2k.json")
)

func sample(t *testing.T, arguments ...string) request {
	path := filepath.Join(t.TempDir(), "sample.json")
	runProgram(t, 0, nil, append([]string{cuzk, "sample", "-o", path}, arguments...)...)
	return readRequest(path)
}

func (r request) ref(sealType abi.RegisteredSealProof) storiface.SectorRef {
	return storiface.SectorRef{ID: abi.SectorID{Miner: testMiner, Number: abi.SectorNumber(r.SectorNumber)}, ProofType: sealType}
}

func (r request) c1() storiface.Commit1Out {
	var envelope struct{ Phase1Out []byte }
	check(json.Unmarshal(r.VanillaProof, &envelope))
	return envelope.Phase1Out
}

type sector struct {
	info    proof.ExtendedSectorInfo
	vanilla []byte
}

// sectors reads what the chain knows from the start of each vanilla proof.
func (r request) sectors() (all []sector) {
	for _, vanilla := range r.VanillaProofs {
		all = append(all, sector{proof.ExtendedSectorInfo{
			SealProof:    abi.RegisteredSealProof_StackedDrg2KiBV1_1 + abi.RegisteredSealProof(r.RegisteredProof%5),
			SectorNumber: abi.SectorNumber(binary.LittleEndian.Uint64(vanilla)),
			SealedCID:    must(commcid.ReplicaCommitmentV1ToCID(vanilla[8:40])),
		}, vanilla})
	}
	return all
}

// withBadSibling is damaged so that only hashing shows it.
func (s sector) withBadSibling() sector {
	s.vanilla = slices.Clone(s.vanilla)
	s.vanilla[len(s.vanilla)-128] ^= 1
	return s
}

func infos(sectors []sector) (all []proof.ExtendedSectorInfo) {
	for _, each := range sectors {
		all = append(all, each.info)
	}
	return all
}

type outcome struct {
	proof   []byte
	skipped []abi.SectorID
	err     error
}

func (r *run) commit2(ctx context.Context, request request) (o outcome) {
	o.proof, o.err = r.SealCommit2(ctx, request.ref(abi.RegisteredSealProof(request.RegisteredProof)), request.c1())
	return o
}

func (r *run) proveUpdate(ctx context.Context, request request) (o outcome) {
	o.proof, o.err = r.ProveReplicaUpdate2(ctx, request.ref(abi.RegisteredSealProof_StackedDrg2KiBV1_1),
		must(commcid.ReplicaCommitmentV1ToCID(request.CommROld)), must(commcid.ReplicaCommitmentV1ToCID(request.CommRNew)),
		must(commcid.DataCommitmentV1ToCID(request.CommDNew)), request.VanillaProofs)
	return o
}

func (r *run) proveWindow(ctx context.Context, request request, sectors []sector) outcome {
	proofs, skipped, err := r.GenerateWindowPoSt(ctx, testMiner, abi.RegisteredPoStProof(request.RegisteredProof),
		infos(sectors), slices.Clone(request.Randomness))
	return outcome{firstProof(proofs), skipped, err}
}

func (r *run) proveWinning(ctx context.Context) outcome {
	proofs, err := r.GenerateWinningPoSt(ctx, testMiner, infos(winning.sectors()), slices.Clone(winning.Randomness))
	return outcome{proof: firstProof(proofs), err: err}
}

func firstProof(proofs []proof.PoStProof) []byte {
	if len(proofs) != 1 {
		return nil
	}
	return proofs[0].ProofBytes
}

func inBackground(call func() outcome) <-chan outcome {
	result := make(chan outcome, 1)
	go func() { result <- call() }()
	return result
}

// assertValid has a program with the command `verify` judge a proof.
func (o outcome) assertValid(t *testing.T, verifier string, request request, keys string) {
	t.Helper()
	if o.err != nil {
		t.Fatal(o.err)
	}
	path := filepath.Join(t.TempDir(), "proof")
	check(os.WriteFile(path, o.proof, 0o600))
	runProgram(t, 0, nil, verifier, "verify", request.path, path, "--params", keys)
}

func (o outcome) assertSkipped(t *testing.T, sectors ...sector) {
	t.Helper()
	var expected []abi.SectorID
	for _, each := range sectors {
		expected = append(expected, abi.SectorID{Miner: testMiner, Number: each.info.SectorNumber})
	}
	if !slices.Equal(o.skipped, expected) || o.proof != nil {
		t.Fatalf("skipped %v, not %v: %v", o.skipped, expected, o.err)
	}
}
