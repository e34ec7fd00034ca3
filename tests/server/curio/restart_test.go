package curio_test

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/connectivity"

	"cuzk/tests/curio/client"
)

// holdSealing returns once the daemon has a PoRep that it cannot finish before the order release.
func (d *daemon) holdSealing(id string) <-chan answer {
	d.t.Helper()
	d.order("hold-decodes")
	answers := proveLater(d.t.Context(), d.conn, slow(toy(client.PoRep, id)))
	d.awaitLog(id + `": porep-c2 accepted`)
	return answers
}

func (d *daemon) drain() {
	d.t.Helper()
	d.signal(syscall.SIGTERM)
	d.awaitLog("draining")
}

func TestADrainServesPoStUntilSealingIsDone(t *testing.T) {
	d := startToy(t)
	sealing := d.holdSealing("in-hand")
	bystander := d.dialRaw()
	d.drain()
	equal(t, bystander.goAways(), 2)
	for _, conn := range []*grpc.ClientConn{d.conn, d.dial()} {
		expectCode(t, (<-proveLater(t.Context(), conn, toy(client.Snap, "late"))).err, codes.Unavailable, "draining")
		expectCompleted(t, <-proveLater(t.Context(), conn, toy(client.WindowPoSt, "window")))
		expectCompleted(t, <-proveLater(t.Context(), conn, toy(client.WinningPoSt, "winning")))
	}
	d.ask("GetStatus", client.Fields{})
	d.order("release")
	expectCompleted(t, <-sealing)
	d.expectExit(0)
	equal(t, len(must(os.ReadDir(d.folder+"/run"))), 0)
}

func TestWinningPoStIsServedWhileADrainWaitsForAWindowPoSt(t *testing.T) {
	d := startToy(t)
	running := d.proveHeld(t.Context(), d.conn, toy(client.WindowPoSt, "window"))
	d.drain()
	expectCompleted(t, d.prove(toy(client.WinningPoSt, "winning")))
	d.order("release")
	expectCompleted(t, <-running)
	d.expectExit(0)
}

func TestADrainEndsThoughPoStNeverPauses(t *testing.T) {
	d := startToy(t, "daemon.post_grace = '50ms'")
	running := d.proveHeld(t.Context(), d.conn, toy(client.WindowPoSt, "window"))
	d.drain()
	d.awaitLog("taking no more jobs")
	expectCode(t, d.prove(toy(client.WinningPoSt, "late")).err, codes.Unavailable, "shutting down")
	d.order("release")
	expectCompleted(t, <-running)
	d.expectExit(0)
}

// keptSocket stands in for cuzk.socket: it listens, and leaves accepting to one daemon after another.
type keptSocket struct {
	file    *os.File
	address string
}

func keepSocket(t *testing.T) keptSocket {
	listener := must(net.ListenUnix("unix", &net.UnixAddr{Name: shortFolder(t) + "/cuzk.sock"}))
	socket := keptSocket{must(listener.File()), "unix://" + listener.Addr().String()}
	t.Cleanup(func() {
		socket.file.Close()
		listener.Close()
	})
	return socket
}

func activate(t *testing.T, files []*os.File, settings []string, order ...string) *daemon {
	d := configure(t, append(settings, toyKeys)...)
	d.prepare = func(process *exec.Cmd) { process.ExtraFiles = files }
	return d.launchToy(fmt.Sprint("export LISTEN_PID=$$ LISTEN_FDS=", len(files)), order...)
}

func (socket keptSocket) activate(t *testing.T, order ...string) *daemon {
	return activate(t, []*os.File{socket.file},
		[]string{fmt.Sprintf("daemon.listen = '%s'", socket.address), "daemon.post_grace = '100ms'"}, order...)
}

// curio runs tasks over one connection, as Curio does: a failed one is tried again with no pause.
type curio struct {
	t          *testing.T
	conn       *grpc.ClientConn
	proved     [client.WinningPoSt + 1]atomic.Int64
	spentTries atomic.Int64
}

func (c *curio) run(request client.Request, allowedFailures int) {
	ctx, cancel := context.WithTimeout(c.t.Context(), patience)
	defer cancel()
	proof, failures := client.RunTask(ctx, c.conn, request, 0)
	if proof == nil || len(failures) > allowedFailures {
		c.t.Errorf("%s: proved: %v, after %q", request.RequestID, proof != nil, failures)
	}
	c.spentTries.Add(int64(len(failures)))
	c.proved[request.ProofKind].Add(1)
}

func (c *curio) awaitPoSts(d *daemon) {
	c.t.Helper()
	for _, kind := range []int{client.WindowPoSt, client.WinningPoSt} {
		before := c.proved[kind].Load()
		d.await("more PoSt is proved", func() bool { return c.proved[kind].Load() >= before+3 })
	}
}

func TestFiveRestartsThroughTheSocketCostNoPoSt(t *testing.T) {
	const restarts = 5
	socket := keepSocket(t)
	node := &curio{t: t, conn: must(client.Dial(socket.address))}
	d := socket.activate(t).ready()
	var posts, sealing sync.WaitGroup
	var done atomic.Bool
	defer func() {
		done.Store(true)
		if t.Failed() {
			node.conn.Close()
		}
		posts.Wait()
		sealing.Wait()
		node.conn.Close()
		t.Logf("%d WindowPoSts and %d WinningPoSts; %d sealing tries were spent",
			node.proved[client.WindowPoSt].Load(), node.proved[client.WinningPoSt].Load(), node.spentTries.Load())
	}()
	for stream, kind := range []int{client.WindowPoSt, client.WindowPoSt, client.WinningPoSt} {
		posts.Go(func() {
			for i := 0; !done.Load(); i++ {
				node.run(toy(kind, fmt.Sprint("post-", stream, "-", i)), 0)
			}
		})
	}
	seal := func(id string, allowedFailures int) {
		for _, kind := range []int{client.PoRep, client.Snap} {
			sealing.Go(func() { node.run(slow(toy(kind, id)), allowedFailures) })
		}
	}
	for range restarts {
		d.order("hold-decodes")
		seal("before", 0)
		d.awaitLog(`(?s)before[.\d]*": \S+ accepted.*before[.\d]*": \S+ accepted`)
		d.drain()
		seal("during", 1)
		d.awaitLog(`(?s)holding a request.*holding a request`)
		node.awaitPoSts(d)
		d.order("release")
		d.expectExit(0)
		d = socket.activate(t).ready()
		sealing.Wait()
		node.awaitPoSts(d)
	}
	equal(t, node.spentTries.Load(), 2*restarts)
}

// grpc-go gives up on a server that has not greeted it within 20 s, and a driver can take longer to start.
func TestClientsAreGreetedWhileTheDevicesOpen(t *testing.T) {
	d := keepSocket(t).activate(t, "hold-opening").connect()
	waiting := proveLater(t.Context(), d.conn, toy(client.WinningPoSt, "early"))
	d.await("the client is greeted", func() bool { return d.conn.GetState() == connectivity.Ready })
	equal(t, len(waiting), 0)
	d.order("release")
	expectCompleted(t, <-waiting)
}

func TestAnUploadThatCrossesTheSignalIsHeldToo(t *testing.T) {
	d := keepSocket(t).activate(t).ready()
	sealing := d.holdSealing("in-hand")
	message := framed(encodeProve(client.Request{ProofKind: client.Snap, VanillaProof: make([]byte, 2000)}))
	raw := d.dialRaw()
	before := d.status("memory.request_bytes")
	raw.open("Prove")
	raw.send(message[:1000], false)
	d.await("the upload has begun", func() bool { return d.status("memory.request_bytes") != before })
	d.drain()
	raw.send(message[1000:], true)
	d.awaitLog("holding a request")
	d.order("release")
	expectCompleted(t, <-sealing)
	equal(t, raw.outcome()["grpc-status"], fmt.Sprint(int(codes.Unavailable)))
	d.expectExit(0)
}

func TestAWrongSocketUnitIsExplained(t *testing.T) {
	expectNoStart(activate(t, []*os.File{keepSocket(t).file, keepSocket(t).file}, nil), "2 sockets", "empty ListenStream=")
	datagrams := must(net.ListenUnixgram("unixgram", &net.UnixAddr{Name: shortFolder(t) + "/socket"}))
	defer datagrams.Close()
	file := must(datagrams.File())
	defer file.Close()
	expectNoStart(activate(t, []*os.File{file}, nil), "ListenStream=", "not a stream socket")

	meantForAnother := configure(t).serve("LISTEN_PID=1", "LISTEN_FDS=1").ready()
	contains(t, meantForAnother.address, meantForAnother.folder)
}

func TestSystemdsOwnToolActivatesTheDaemon(t *testing.T) {
	tool, err := exec.LookPath("systemd-socket-activate")
	if err != nil {
		t.Skip("systemd-socket-activate is not installed")
	}
	d := configure(t)
	path := d.folder + "/kept.sock"
	d.launch(nil, tool, "--listen", path, cuzk, "-c", d.config).awaitLog("Listening on")
	d.address = "unix://" + path
	d.conn = d.dial()
	expectProof(t, d.prove(window), window)
	d.drain()
	d.expectExit(0)
	contains(t, d.log.String(), "gRPC listens on "+d.address, "daemon.listen", "is not used")
	equal(t, strings.HasPrefix(must(os.Stat(path)).Mode().String(), "S"), true)
}
