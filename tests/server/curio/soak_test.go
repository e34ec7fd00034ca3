package curio_test

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"cuzk/tests/curio/client"
)

var (
	soakRounds = flag.Int("rounds", 2, "how many rounds the soak has")
	soakSeed   = flag.Uint64("seed", 1, "what the soak's pauses follow")
)

// soak runs rounds of callers that all start at once, each after a random pause.
type soak struct {
	*daemon
	mutex    sync.Mutex
	outcomes map[string]int
}

func (s *soak) count(outcome string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.outcomes[outcome]++
}

// judge takes a valid proof, or one of the ends that the soak itself brings about.
func (s *soak) judge(got answer, request client.Request, mayEnd ...string) {
	outcome := got.Status
	if got.err != nil {
		outcome = status.Code(got.err).String()
	} else if strings.Contains(got.ErrorMessage, "injected") {
		outcome = "injected"
	}
	s.count(outcome)
	if outcome == "COMPLETED" {
		expectProof(s.t, got, request)
	} else if len(got.Proof) > 0 || !strings.Contains(fmt.Sprint("injected ResourceExhausted ", mayEnd), outcome) {
		s.t.Errorf("%s: got %+v", request.RequestID, got)
	}
}

// insist retries as Curio does, until there is a proof.
func (s *soak) insist(request client.Request) {
	for !s.t.Failed() {
		got := s.prove(request)
		s.judge(got, request)
		if got.Status == "COMPLETED" {
			return
		}
		time.Sleep(50 * time.Millisecond)
	}
}

func (s *soak) sendBad(request client.Request) {
	got := s.prove(request)
	equal(s.t, got.Status == "FAILED" || status.Code(got.err) == codes.ResourceExhausted, true)
	s.judge(got, request, "FAILED")
}

func (s *soak) cancel(request client.Request, after time.Duration) {
	var receipt struct{ JobID string }
	if err := s.call("SubmitProof", request, &receipt); err != nil {
		s.judge(answer{err: err}, request)
		return
	}
	time.Sleep(after)
	expectCode(s.t, s.call("CancelProof", client.Fields{"jobId": receipt.JobID}, nil), codes.OK)
	s.judge(s.result(receipt.JobID), request, "CANCELLED")
}

func (s *soak) giveUp(request client.Request, after time.Duration) {
	ctx, cancel := context.WithTimeout(s.t.Context(), after)
	defer cancel()
	s.judge(<-proveLater(ctx, s.conn, request), request, "DeadlineExceeded")
}

func (s *soak) disconnect(request client.Request, after time.Duration) {
	conn := s.dial()
	time.AfterFunc(after, func() { conn.Close() })
	s.judge(<-proveLater(s.t.Context(), conn, request), request, "Canceled", "Unavailable")
}

func (s *soak) evict(circuit string) {
	var response struct{ WasLoaded bool }
	err := s.call("EvictSRS", client.Fields{"circuitId": circuit}, &response)
	if err != nil {
		expectCode(s.t, err, codes.FailedPrecondition)
	} else if response.WasLoaded {
		s.count("evicted")
	}
}

func (s *soak) round(number int, random *rand.Rand) {
	var callers sync.WaitGroup
	pause := func() time.Duration { return time.Duration(random.IntN(300)) * time.Millisecond }
	soon := func(act func()) {
		delay := pause()
		callers.Go(func() { time.Sleep(delay); act() })
	}
	s.order([]string{"flip", "fail"}[number%2])
	for _, request := range []client.Request{window, window, otherWindow, winning} {
		soon(func() { s.insist(request) })
	}
	hugePoRep, shortSnap := poRep, snap
	hugePoRep.VanillaProof, shortSnap.CommDNew = make([]byte, 4<<20), nil
	for _, request := range []client.Request{damaged(window), hugePoRep, shortSnap} {
		soon(func() { s.sendBad(request) })
	}
	for i := range 24 {
		request, after := named([]client.Request{window, otherWindow}[i%2], fmt.Sprint("burst-", number, "-", i)), pause()
		leave := []func(client.Request, time.Duration){s.cancel, s.giveUp, s.disconnect}[i%3]
		soon(func() { leave(request, after) })
	}
	for range 4 {
		soon(func() { s.evict("wpost-2k"); s.getJSON("/status"); s.getJSON("/trace") })
	}
	callers.Wait()
	s.awaitIdle()
	if number%2 == 1 {
		s.evict("wpost-2k")
	}
}

func TestSoak(t *testing.T) {
	s := soak{outcomes: map[string]int{}, daemon: startFaulty(t, "srs.dev_keys = "+seed,
		"memory.total_budget = '256MiB'", "scheduler.max_queued_jobs = 10")}
	random := rand.New(rand.NewPCG(*soakSeed, 0))
	for number := range *soakRounds {
		s.round(number, random)
	}
	t.Logf("%v; %v retries", s.outcomes, s.status("counters.retries"))
	equal(t, s.outcomes["COMPLETED"] >= 4**soakRounds && s.outcomes["evicted"] > 0, true)
	equal(t, s.status("gpu_workers.0.failures").(float64) > 0, true)
	equal(t, s.status("synthesis.peak").(float64) <= s.status("synthesis.max_concurrent").(float64), true)
	s.expectWithinBudget()
}
