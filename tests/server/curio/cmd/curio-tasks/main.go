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

type outcome struct {
	File     string   `json:"file"`
	Proved   bool     `json:"proved"`
	Failures []string `json:"failures"`
}

func runTask(conn *grpc.ClientConn, file string) outcome {
	request, err := client.ReadRequest(file)
	if err != nil {
		log.Fatal(err)
	}
	proof, failures := client.RunTask(context.Background(), conn, request.AsCurio(), *pause)
	if proof != nil {
		if err := os.WriteFile(file+".proof", proof, 0o644); err != nil {
			log.Fatal(err)
		}
	}
	return outcome{File: file, Proved: proof != nil, Failures: failures}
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
