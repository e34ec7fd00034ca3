// Package ffi stands in for filecoin-ffi. This file has what a miner needs to hand PoSt to its workers.
package ffi

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"os"
	"slices"

	"github.com/filecoin-project/go-state-types/abi"
	"github.com/filecoin-project/go-state-types/proof"
)

type PrivateSectorInfo struct {
	proof.SectorInfo
	CacheDirPath     string
	PoStProofType    abi.RegisteredPoStProof
	SealedSectorPath string
}

type FallbackChallenges struct {
	Sectors    []abi.SectorNumber
	Challenges map[abi.SectorNumber][]uint64
}

type PartitionProof proof.PoStProof

// GeneratePoStFallbackSectorChallenges is right for WinningPoSt and for WindowPoSt's types 10 to 14.
func GeneratePoStFallbackSectorChallenges(kind abi.RegisteredPoStProof, _ abi.ActorID, randomness abi.PoStRandomness,
	sectors []abi.SectorNumber) (*FallbackChallenges, error) {
	size, err := kind.SectorSize()
	if err != nil {
		return nil, err
	}
	count := uint64(10)
	if kind <= abi.RegisteredPoStProof_StackedDrgWinning64GiBV1 {
		count = 66
	}
	challenges := map[abi.SectorNumber][]uint64{}
	for _, sector := range sectors {
		prefix := binary.LittleEndian.AppendUint64(slices.Clone(randomness), uint64(sector))
		for n := range count {
			digest := sha256.Sum256(binary.LittleEndian.AppendUint64(prefix, n))
			challenges[sector] = append(challenges[sector], binary.LittleEndian.Uint64(digest[:])%uint64(size/32))
		}
	}
	return &FallbackChallenges{sectors, challenges}, nil
}

// GenerateSingleVanillaProof gives the sealed file itself, in which a test has put the proof.
func GenerateSingleVanillaProof(sector PrivateSectorInfo, _ []uint64) ([]byte, error) {
	return os.ReadFile(sector.SealedSectorPath)
}

func MergeWindowPoStPartitionProofs(kind abi.RegisteredPoStProof, partitions []PartitionProof) (*proof.PoStProof, error) {
	merged := proof.PoStProof{PoStProof: kind}
	for _, partition := range partitions {
		if partition.PoStProof != kind {
			return nil, errors.New("a partition's proof is of another type")
		}
		merged.ProofBytes = append(merged.ProofBytes, partition.ProofBytes...)
	}
	return &merged, nil
}

func GetGPUDevices() ([]string, error) { return nil, nil }
