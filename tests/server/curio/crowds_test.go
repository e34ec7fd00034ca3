package curio_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"

	"cuzk/tests/curio/client"
)

// So that nothing in a crowd goes away by itself.
const noTimeout = "daemon.read_timeout = '1h'"

func (d *daemon) expectRoomForPoSt(conn *grpc.ClientConn) {
	d.t.Helper()
	expectCompleted(d.t, <-proveLater(d.t.Context(), conn, toy(client.WinningPoSt, "winning")))
	expectCompleted(d.t, <-proveLater(d.t.Context(), conn, toy(client.WindowPoSt, "window")))
}

func (d *daemon) dialStatusPort() net.Conn {
	conn := must(net.Dial("tcp", d.statusAddress))
	d.t.Cleanup(func() { conn.Close() })
	check(conn.SetDeadline(time.Now().Add(patience)))
	return conn
}

// stall sends the start of a request, and no more.
func (raw *rawClient) stall(kind, length int) {
	raw.open("SubmitProof")
	raw.send(append(append(prefix(length), 2<<3, byte(kind)), make([]byte, 400)...), false)
}

// settle returns once the daemon has read all that was sent before.
func (raw *rawClient) settle() {
	raw.open("CancelProof")
	raw.send(framed(nil), true)
	for raw.outcome()["grpc-status"] != "0" {
	}
}

// hangUp ends the connections of a crowd, for which a stopping daemon would wait.
func hangUp(crowd ...*rawClient) {
	for _, raw := range crowd {
		raw.conn.Close()
	}
}

func TestIdleStatusConnectionsLeaveDescriptorsForProofs(t *testing.T) {
	d := configure(t, noTimeout)
	d.launch(nil, "sh", "-c", `ulimit -n 1024; exec "$@"`, "sh", cuzk, "-c", d.config).ready()
	for range 1100 {
		d.dialStatusPort()
	}
	response, _ := d.get("/healthz")
	equal(t, response.StatusCode, http.StatusOK)
	expectProof(t, d.prove(window), window) // on a new connection, with a key whose file is not open yet
	equal(t, strings.Contains(d.log.String(), "Too many open files"), false)
}

func TestALowDescriptorLimitCutsTheConnections(t *testing.T) {
	d := configure(t, toyKeys, noTimeout).launchToy("ulimit -n 256").ready()
	contains(t, d.log.String(), "daemon.max_connections is cut to", "256")
	var crowd []net.Conn
	for range 300 {
		crowd = append(crowd, d.dialSocket(), d.dialStatusPort())
		must(crowd[len(crowd)-2].Read(make([]byte, 1)))
	}
	d.expectRoomForPoSt(d.dial())
	equal(t, strings.Contains(d.log.String(), "Too many open files"), false)
	for _, conn := range crowd {
		conn.Close()
	}
}

func TestConnectionsThatStallInAPoRepUploadMakeWay(t *testing.T) {
	d := startToy(t, noTimeout, "scheduler.max_queued_bytes = '64MiB'")
	var crowd []*rawClient
	for range 700 {
		raw := d.dialRaw()
		raw.stall(client.PoRep, 10<<10)
		raw.settle()
		crowd = append(crowd, raw)
	}
	d.expectRoomForPoSt(d.dial())
	hangUp(crowd...)
	d.awaitIdle()
}

func TestConnectionsThatWaitForSealingLeaveRoom(t *testing.T) {
	d := startToy(t, "daemon.max_connections = 8")
	sealing := d.holdSealing("in-hand")
	var crowd []*rawClient
	for i := range 20 {
		raw := d.dialRaw()
		raw.open("AwaitProof")
		raw.send(framed(append([]byte{1<<3 | 2, 7}, "in-hand"...)), true)
		if i >= 7 {
			contains(t, raw.outcome()["grpc-message"], "daemon.max_connections")
		}
		raw.settle()
		crowd = append(crowd, raw)
	}
	d.expectRoomForPoSt(d.dial())
	kindLast := d.dialRaw()
	kindLast.open("SubmitProof")
	kindLast.send(framed([]byte{10<<3 | 2, 1, 0, 2 << 3, client.WinningPoSt}), true)
	equal(t, kindLast.outcome()["grpc-status"], "0")
	d.order("release")
	expectCompleted(t, <-sealing)
	equal(t, crowd[0].outcome()["grpc-status"], "0")
	hangUp(append(crowd, kindLast)...)
}

func TestSmallStalledUploadsMakeWayWhateverTheirKind(t *testing.T) {
	d := startToy(t, noTimeout, "scheduler.max_queued_bytes = '64MiB'")
	for _, kind := range []int{client.PoRep, 0, client.WindowPoSt, client.WinningPoSt} {
		crowd := []*rawClient{d.dialRaw(), d.dialRaw()}
		for _, raw := range crowd {
			for range 500 {
				raw.stall(kind, 100<<10)
			}
			raw.settle()
		}
		taken := d.status("memory.request_bytes").(float64)
		equal(t, taken > 47<<20 && (kind != client.PoRep || taken <= 48<<20), true)
		if kind != client.PoRep {
			expectCompleted(t, d.prove(toy(client.WinningPoSt, "at-once")))
			time.Sleep(2 * time.Second) // after which they count as stalled
		}
		d.expectRoomForPoSt(d.conn)
		hangUp(crowd...)
		d.awaitIdle()
	}
}

func TestWaitingCallsLeaveRoomOnTheirConnection(t *testing.T) {
	const calls, routineLimit = 1100, 768
	d := startToy(t)
	sealing := d.holdSealing("in-hand")
	answers := make(chan answer, calls)
	for range calls {
		go func() { answers <- d.result("in-hand") }()
	}
	for range calls - (routineLimit - 1) {
		expectCode(t, (<-answers).err, codes.ResourceExhausted, "kept for PoSt")
	}
	d.expectRoomForPoSt(d.conn)
	d.order("release")
	expectCompleted(t, <-sealing)
	for range routineLimit - 1 {
		expectCompleted(t, <-answers)
	}
}

func TestARequestThatCanNeverFitIsToldSo(t *testing.T) {
	d := startToy(t, "scheduler.max_queued_bytes = '16MiB'", "scheduler.max_queued_jobs = 1")
	large := client.Request{ProofKind: client.PoRep, VanillaProof: make([]byte, 7<<20)}
	expectCode(t, d.prove(large).err, codes.ResourceExhausted, "can never", "scheduler.max_queued_bytes")
	d.holdSealing("in-hand")
	expectCode(t, d.prove(large).err, codes.ResourceExhausted, "can never")
	expectCode(t, d.prove(toy(client.PoRep, "small")).err, codes.ResourceExhausted, "the queue is full")
	equal(t, d.status("queues.0.refused"), any(3.0))
	d.order("release")
}

func TestSlowReadersOfTheTraceAreDropped(t *testing.T) {
	const readers, undecodable = 40, 1
	d := startToy(t, noTimeout)
	raw := d.dialRaw()
	request := client.Request{RequestID: strings.Repeat("\x01", 250), ProofKind: client.Snap, MinerID: undecodable}
	for message, left := framed(encodeProve(request)), 1200; left > 0; left-- {
		raw.open("Prove")
		raw.send(message, true)
		raw.outcome()
		check(raw.WriteWindowUpdate(0, uint32(len(raw.body))))
	}
	hangUp(raw)
	_, trace := d.get("/trace")
	equal(t, len(trace) > 1800_000, true)

	var responses []*http.Response
	for range readers {
		conn := d.dialStatusPort()
		check(conn.(*net.TCPConn).SetReadBuffer(64 << 10))
		must(fmt.Fprint(conn, "GET /trace HTTP/1.1\r\nHost: localhost\r\n\r\n"))
		responses = append(responses, must(http.ReadResponse(bufio.NewReader(conn), nil)))
	}
	d.expectRoomForPoSt(d.conn)
	var whole []bool
	for _, response := range responses {
		_, err := io.Copy(io.Discard, response.Body)
		whole = append(whole, err == nil)
	}
	// Over 1 MiB of each answer does not fit the kernel's buffers, and 16 MiB are kept.
	equal(t, strings.Contains(fmt.Sprint(whole[:readers-18]), "true"), false)
	equal(t, whole[readers-1], true)
}
