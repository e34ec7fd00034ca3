// Command curio-client sends one request to a daemon as Curio would, writes the proof, and prints the timings as JSON.
// The exit status is 0 for a proof, 1 for a job that failed, and 2 for any other error.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"time"

	"cuzk/tests/curio/client"
)

var (
	address = flag.String("addr", "unix:///run/curio/cuzk.sock", "the daemon: unix:///path or host:port")
	output  = flag.String("o", "", "where to write the proof")
	timeout = flag.Duration("timeout", 30*time.Minute, "the call's deadline")
	miner   = flag.Uint64("miner-id", 0, "FILE is a lotus-bench c1.json of this miner")
	sector  = flag.Uint64("sector-number", 0, "in place of the file's")
	task    = flag.Uint64("proofshare", 0, "send it as this task of the proof market")
)

func read(path string) (request client.Request, err error) {
	if *miner != 0 {
		request, err = client.ReadC1(path, *miner)
	} else {
		request, err = client.ReadRequest(path)
	}
	flag.Visit(func(given *flag.Flag) {
		if given.Name == "sector-number" {
			request.SectorNumber = *sector
		}
	})
	if *task != 0 {
		return request.AsProofshare(*task), err
	}
	return request.AsCurio(), err
}

func stopOn(err error, exitStatus int) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(exitStatus)
	}
}

func main() {
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: curio-client [-addr ADDRESS] [-o PROOF] FILE")
		flag.PrintDefaults()
	}
	flag.Parse()
	if flag.NArg() != 1 {
		flag.Usage()
		os.Exit(2)
	}
	request, err := read(flag.Arg(0))
	stopOn(err, 2)
	conn, err := client.Dial(*address)
	stopOn(err, 2)
	defer conn.Close()
	ctx, cancel := context.WithTimeout(context.Background(), *timeout)
	defer cancel()
	result, err := client.Prove(ctx, conn, request)
	stopOn(err, 2)
	stopOn(result.Err(), 1)
	if *output != "" {
		stopOn(os.WriteFile(*output, result.Proof, 0o644), 2)
	}
	result.Proof = nil
	stopOn(json.NewEncoder(os.Stdout).Encode(result), 2)
}
