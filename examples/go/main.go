// Proves a WindowPoSt partition through a daemon, and writes the proof to standard output.
//
//	go generate
//	go run . ADDRESS POST_TYPE MINER_ID RANDOMNESS_IN_HEX VANILLA_FILE...
package main

//go:generate go build -o protoc-gen-go google.golang.org/protobuf/cmd/protoc-gen-go
//go:generate protoc -I ../../proto --plugin=./protoc-gen-go --go_out=. --go_opt=Mcuzk/v1/proving.proto=./;main cuzk/v1/proving.proto
//go:generate rm protoc-gen-go

import (
	"context"
	"encoding/hex"
	"log"
	"os"
	"strconv"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	if len(os.Args) < 6 {
		log.Fatal("give ADDRESS POST_TYPE MINER_ID RANDOMNESS_IN_HEX VANILLA_FILE...")
	}
	submit := &SubmitProofRequest{
		RequestId:       "example",
		ProofKind:       ProofKind_WINDOW_POST_PARTITION,
		RegisteredProof: must(strconv.ParseUint(os.Args[2], 10, 64)),
		MinerId:         must(strconv.ParseUint(os.Args[3], 10, 64)),
		Randomness:      must(hex.DecodeString(os.Args[4])),
	}
	for _, file := range os.Args[5:] {
		submit.VanillaProofs = append(submit.VanillaProofs, must(os.ReadFile(file)))
	}
	daemon := must(grpc.NewClient(os.Args[1], grpc.WithTransportCredentials(insecure.NewCredentials())))
	defer daemon.Close()
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Minute)
	defer cancel()
	var response ProveResponse
	if err := daemon.Invoke(ctx, "/cuzk.v1.ProvingEngine/Prove", &ProveRequest{Submit: submit}, &response); err != nil {
		log.Fatal(err)
	}
	if response.Result.Status != AwaitProofResponse_COMPLETED {
		log.Fatal(response.Result.ErrorMessage)
	}
	must(os.Stdout.Write(response.Result.Proof))
}
