package client

import (
	"encoding/json"
	"fmt"
	"os"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/types/dynamicpb"
)

// The values of ProofKind.
const (
	PoRep = iota + 1
	Snap
	WindowPoSt
	WinningPoSt
)

// The values of Priority.
const (
	Low = iota + 1
	Normal
	High
	Critical
)

// Request is a SubmitProofRequest.
type Request struct {
	RequestID       string   `json:"requestId"`
	ProofKind       int      `json:"proofKind"`
	SectorSize      uint64   `json:"sectorSize,string"`
	RegisteredProof uint64   `json:"registeredProof,string"`
	Priority        int      `json:"priority"`
	VanillaProof    []byte   `json:"vanillaProof"`
	VanillaProofs   [][]byte `json:"vanillaProofs"`
	SectorNumber    uint64   `json:"sectorNumber,string"`
	MinerID         uint64   `json:"minerId,string"`
	Randomness      []byte   `json:"randomness"`
	PartitionIndex  uint32   `json:"partitionIndex"`
	CommROld        []byte   `json:"commROld"`
	CommRNew        []byte   `json:"commRNew"`
	CommDNew        []byte   `json:"commDNew"`
}

// ReadRequest reads a request file, in any spelling of proto3 JSON.
func ReadRequest(path string) (request Request, err error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return request, err
	}
	parsed := dynamicpb.NewMessage(Contract.Messages().ByName("SubmitProofRequest"))
	if err := protojson.Unmarshal(text, parsed); err != nil {
		return request, fmt.Errorf("%s: %w", path, err)
	}
	if text, err = (protojson.MarshalOptions{UseEnumNumbers: true}).Marshal(parsed); err != nil {
		return request, err
	}
	return request, json.Unmarshal(text, &request)
}

func sealType(name string) (uint64, error) {
	for i, version := range []string{"V1", "V1_1", "V1_1_Feat_SyntheticPoRep", "V1_2_Feat_NonInteractivePoRep"} {
		for j, size := range []string{"2KiB", "8MiB", "512MiB", "32GiB", "64GiB"} {
			if name == "StackedDrg"+size+version {
				return uint64(5*i + j), nil
			}
		}
	}
	return 0, fmt.Errorf("%q is not a seal type", name)
}

// ReadC1 makes a PoRep request of a lotus-bench c1.json.
func ReadC1(path string, miner uint64) (request Request, err error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return request, err
	}
	var envelope struct {
		SectorNum  uint64
		Phase1Out  []byte
		SectorSize uint64
	}
	var inner struct {
		SealType string `json:"registered_proof"`
	}
	if err := json.Unmarshal(text, &envelope); err != nil {
		return request, fmt.Errorf("%s: %w", path, err)
	}
	if err := json.Unmarshal(envelope.Phase1Out, &inner); err != nil {
		return request, fmt.Errorf("%s: Phase1Out: %w", path, err)
	}
	request = Request{ProofKind: PoRep, SectorSize: envelope.SectorSize, SectorNumber: envelope.SectorNum, MinerID: miner}
	if request.RegisteredProof, err = sealType(inner.SealType); err != nil {
		return request, err
	}
	request.VanillaProof, err = json.Marshal(envelope)
	return request, err
}

// AsCurio gives the request the id and the priority that Curio would.
func (r Request) AsCurio() Request {
	randomness := r.Randomness[:min(8, len(r.Randomness))]
	switch r.ProofKind {
	case PoRep:
		r.RequestID, r.Priority = fmt.Sprintf("porep-%d-%d", r.MinerID, r.SectorNumber), Normal
	case Snap:
		r.RequestID, r.Priority = fmt.Sprintf("snap-%d-%d", r.MinerID, r.SectorNumber), Normal
	case WindowPoSt:
		r.RequestID, r.Priority = fmt.Sprintf("wdpost-%d-%d-%v", r.MinerID, r.PartitionIndex, randomness), High
	case WinningPoSt:
		r.RequestID, r.Priority = fmt.Sprintf("winpost-%d-%x", r.MinerID, randomness), Critical
	}
	return r
}

// AsProofshare does the same for a PoRep or Snap task of Curio's proof market.
func (r Request) AsProofshare(task uint64) Request {
	r = r.AsCurio()
	r.RequestID = fmt.Sprintf("ps-%s-%d", r.RequestID, task)
	if r.ProofKind == Snap {
		r.SectorSize = 0
	}
	return r
}
