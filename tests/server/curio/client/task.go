package client

import (
	"context"
	"time"

	"google.golang.org/grpc"
)

// The failures after which Curio gives a task up.
var failureLimit = map[int]int{PoRep: 10, Snap: 3, WindowPoSt: 5, WinningPoSt: 1}

// RunTask tries a request as often as Curio would. The proof is nil if every try failed.
func RunTask(ctx context.Context, conn *grpc.ClientConn, request Request, pause time.Duration) (proof []byte, failures []string) {
	failures = []string{}
	for len(failures) < failureLimit[request.ProofKind] {
		result, err := Prove(ctx, conn, request)
		if err == nil {
			err = result.Err()
		}
		if err == nil {
			return result.Proof, failures
		}
		failures = append(failures, err.Error())
		time.Sleep(pause)
	}
	return nil, failures
}
