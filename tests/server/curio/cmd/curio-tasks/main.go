// Command curio-tasks acts as a Curio node: its tasks run at once over one connection, and one that fails is tried again.
// Each line of standard input names a request file and starts a task, which writes FILE.proof and prints a line of JSON.
package main

import (
	"bufio"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"sync"
	"time"

	"google.golang.org/grpc"

	"cuzk/tests/curio/client"
)

var (
	address = flag.String("addr", "127.0.0.1:9820", "a daemon or a pool")
	pause   = flag.Duration("pause", 3*time.Second, "between a task's attempts")
)

// The failures after which Curio gives a task up.
var failureLimit = map[int]int{client.PoRep: 10, client.Snap: 3, client.WindowPoSt: 5, client.WinningPoSt: 1}

type outcome struct {
	File     string   `json:"file"`
	Proved   bool     `json:"proved"`
	Failures []string `json:"failures"`
}

func attempt(conn *grpc.ClientConn, request client.Request, proofPath string) error {
	result, err := client.Prove(context.Background(), conn, request.AsCurio())
	if err != nil {
		return err
	}
	if err := result.Err(); err != nil {
		return err
	}
	return os.WriteFile(proofPath, result.Proof, 0o644)
}

func runTask(conn *grpc.ClientConn, file string) outcome {
	request, err := client.ReadRequest(file)
	if err != nil {
		log.Fatal(err)
	}
	task := outcome{File: file, Failures: []string{}}
	for len(task.Failures) < failureLimit[request.ProofKind] {
		err := attempt(conn, request, file+".proof")
		if task.Proved = err == nil; task.Proved {
			break
		}
		task.Failures = append(task.Failures, err.Error())
		time.Sleep(*pause)
	}
	return task
}

func main() {
	flag.Parse()
	conn, err := client.Dial(*address)
	if err != nil {
		log.Fatal(err)
	}
	defer conn.Close()
	var tasks sync.WaitGroup
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		file := lines.Text()
		tasks.Go(func() {
			line, err := json.Marshal(runTask(conn, file))
			if err != nil {
				log.Fatal(err)
			}
			fmt.Println(string(line))
		})
	}
	tasks.Wait()
}
