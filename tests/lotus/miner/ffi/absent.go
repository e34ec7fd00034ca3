package ffi

// The names that Lotus's sealer needs in order to compile. Each fails, so a proof can only have come from a worker.

import (
	"errors"

	"github.com/filecoin-project/go-state-types/abi"
	"github.com/filecoin-project/go-state-types/proof"
	"github.com/ipfs/go-cid"
)

var ErrAbsent = errors.New("the miner tried to do this itself")

func fails(...any) error { return ErrAbsent }

func lacks[T any](...any) (none T, err error) { return none, ErrAbsent }

func lacksBoth[A, B any](...any) (a A, b B, err error) { return a, b, ErrAbsent }

type SortedPrivateSectorInfo struct{}

func NewSortedPrivateSectorInfo(...PrivateSectorInfo) (none SortedPrivateSectorInfo) { return }

var (
	ClearCache, ClearSyntheticProofs              = fails, fails
	GenerateSDR, GenerateSynthProofs, UnsealRange = fails, fails, fails

	SealPreCommitPhase1, SealCommitPhase1 = lacks[[]byte], lacks[[]byte]
	SealCommitPhase2, AggregateSealProofs = lacks[[]byte], lacks[[]byte]
	SealPreCommitPhase2                   = lacksBoth[cid.Cid, cid.Cid]

	VerifySeal, VerifyAggregateSeals    = lacks[bool], lacks[bool]
	VerifyWinningPoSt, VerifyWindowPoSt = lacks[bool], lacks[bool]

	GenerateWinningPoSt, GenerateWinningPoStWithVanilla = lacks[[]proof.PoStProof], lacks[[]proof.PoStProof]
	GenerateWinningPoStSectorChallenge                  = lacks[[]uint64]
	GenerateWindowPoSt                                  = lacksBoth[[]proof.PoStProof, []abi.SectorNumber]
	GenerateSinglePartitionWindowPoStWithVanilla        = lacks[*PartitionProof]
)

type updates struct{}

var SectorUpdate updates

func (updates) DecodeFrom(...any) error                               { return ErrAbsent }
func (updates) RemoveData(...any) error                               { return ErrAbsent }
func (updates) EncodeInto(...any) (cid.Cid, cid.Cid, error)           { return lacksBoth[cid.Cid, cid.Cid]() }
func (updates) GenerateUpdateVanillaProofs(...any) ([][]byte, error)  { return nil, ErrAbsent }
func (updates) GenerateUpdateProofWithVanilla(...any) ([]byte, error) { return nil, ErrAbsent }
func (updates) VerifyUpdateProof(...any) (bool, error)                { return false, ErrAbsent }
