package curio_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/dynamicpb"

	"cuzk/tests/curio/client"
)

// rawClient writes the frames that grpc-go never would, a call at a time.
type rawClient struct {
	*http2.Framer
	conn   net.Conn
	stream uint32
	body   []byte
}

func (d *daemon) dialSocket() net.Conn {
	conn := must(net.Dial("unix", strings.TrimPrefix(d.address, "unix://")))
	d.t.Cleanup(func() { conn.Close() })
	check(conn.SetDeadline(time.Now().Add(patience)))
	return conn
}

func (d *daemon) dialRaw() *rawClient {
	conn := d.dialSocket()
	must(io.WriteString(conn, http2.ClientPreface))
	raw := &rawClient{Framer: http2.NewFramer(conn, conn), conn: conn}
	raw.ReadMetaHeaders = hpack.NewDecoder(4096, nil)
	check(raw.WriteSettings())
	must(raw.ReadFrame())
	check(raw.WriteSettingsAck())
	return raw
}

func (raw *rawClient) open(method string, moreHeaders ...string) {
	raw.stream = (raw.stream + 1) | 1
	raw.body = nil
	var block bytes.Buffer
	encoder := hpack.NewEncoder(&block)
	headers := append([]string{":method", "POST", ":scheme", "http", ":authority", "localhost",
		":path", "/" + client.Service + "/" + method, "content-type", "application/grpc"}, moreHeaders...)
	for i := 0; i < len(headers); i += 2 {
		check(encoder.WriteField(hpack.HeaderField{Name: headers[i], Value: headers[i+1], Sensitive: true}))
	}
	check(raw.WriteHeaders(http2.HeadersFrameParam{StreamID: raw.stream, BlockFragment: block.Bytes(), EndHeaders: true}))
}

func (raw *rawClient) send(data []byte, last bool) {
	check(raw.WriteData(raw.stream, last, data))
}

// outcome reads up to the call's trailers.
func (raw *rawClient) outcome() map[string]string {
	headers := map[string]string{}
	for {
		switch frame := must(raw.ReadFrame()).(type) {
		case *http2.DataFrame:
			raw.body = append(raw.body, frame.Data()...)
		case *http2.MetaHeadersFrame:
			for _, field := range frame.Fields {
				headers[field.Name] = field.Value
			}
			if frame.StreamEnded() {
				return headers
			}
		}
	}
}

// goAways reads until the daemon closes the connection.
func (raw *rawClient) goAways() (count int) {
	for {
		frame, err := raw.ReadFrame()
		if err == io.EOF {
			return count
		}
		if ping, ok := frame.(*http2.PingFrame); ok {
			_ = raw.WritePing(true, ping.Data) // fails if the daemon has given up waiting for it
		}
		if goAway, ok := must(frame, err).(*http2.GoAwayFrame); ok && goAway.ErrCode == http2.ErrCodeNo {
			count++
		}
	}
}

func prefix(length int) []byte {
	return binary.BigEndian.AppendUint32([]byte{0}, uint32(length))
}

func framed(message []byte) []byte {
	return append(prefix(len(message)), message...)
}

func encodeProve(request client.Request) []byte {
	message := dynamicpb.NewMessage(client.Contract.Messages().ByName("ProveRequest"))
	check(protojson.Unmarshal(must(json.Marshal(client.Fields{"submit": request})), message))
	return must(client.InOrder{}.Marshal(message))
}

func sectorOf(request client.Request, index int) string {
	return fmt.Sprint(binary.LittleEndian.Uint64(request.VanillaProofs[index]))
}

func TestMalformedCallsAreAnswered(t *testing.T) {
	d := start(t)
	raw := d.dialRaw()
	for _, each := range []struct {
		method     string
		headers    []string
		data       []byte
		code       codes.Code
		saysPartly string
	}{
		{"Frobnicate", nil, framed(nil), codes.Unimplemented, "Frobnicate"},
		{"Prove", nil, nil, codes.Internal, "ended before"},
		{"Prove", nil, append(prefix(1000), make([]byte, 999)...), codes.Internal, "ended before"},
		{"Prove", nil, framed([]byte{0xff, 0xff}), codes.InvalidArgument, "not a cuzk.v1.ProveRequest"},
		{"Prove", nil, append(framed(nil), framed(nil)...), codes.Unimplemented, "one request"},
		{"Prove", []string{"grpc-encoding", "gzip"}, []byte{1, 0, 0, 0, 0}, codes.Unimplemented, "compressed"},
		{"Prove", []string{"grpc-timeout", "soon"}, framed(nil), codes.Internal, "grpc-timeout"},
		{"AwaitProof", nil, framed([]byte{0xff}), codes.InvalidArgument, "not a cuzk.v1.AwaitProofRequest"},
		{"AwaitProof", nil, prefix(1 << 20), codes.ResourceExhausted, "limit is 65536"},
		{"AwaitProof", nil, framed([]byte{0x0a, 2, 'a', 0xff}), codes.NotFound, `"a?"`},
		{"GetStatus", nil, framed(nil), codes.OK, ""},
	} {
		raw.open(each.method, each.headers...)
		raw.send(each.data, true)
		got := raw.outcome()
		equal(t, got["grpc-status"], fmt.Sprint(int(each.code)))
		contains(t, got["grpc-message"], each.saysPartly)
	}
	d.awaitIdle()
}

func TestAMessageMayComeAByteAtATime(t *testing.T) {
	raw := start(t).dialRaw()
	message := framed(encodeProve(client.Request{RequestID: "é<b>", ProofKind: client.PoRep, VanillaProof: make([]byte, 400)}))
	message[bytes.Index(message, []byte("é"))+1] = 0xff
	raw.open("Prove")
	for i := range message {
		raw.send(message[i:i+1], i == len(message)-1)
	}
	equal(t, raw.outcome()["grpc-status"], "0")
	response := dynamicpb.NewMessage(client.Contract.Messages().ByName("ProveResponse"))
	check(proto.Unmarshal(raw.body[5:], response)) // refuses strings that are not UTF-8
	contains(t, fmt.Sprint(response), `"??<b>"`, "FAILED")
}

func TestTheSizeLimitIs256MiB(t *testing.T) {
	d := start(t, "scheduler.max_queued_bytes = '1GiB'")
	raw := d.dialRaw()
	raw.open("Prove")
	raw.send(prefix(client.MaxMessageBytes+1), false)
	got := raw.outcome()
	equal(t, got["grpc-status"], "8")
	contains(t, got["grpc-message"], "268435457", "268435456")
	equal(t, d.status("memory.peak_bytes"), any(0.0))

	submit := dynamicpb.NewMessage(client.Contract.Messages().ByName("SubmitProofRequest"))
	fields := []byte{2 << 3, client.PoRep, 10<<3 | 2}
	submit.SetUnknown(protowire.AppendBytes(fields, make([]byte, client.MaxMessageBytes-len(fields)-4)))
	equal(t, proto.Size(submit), client.MaxMessageBytes)
	receipt := dynamicpb.NewMessage(client.Contract.Messages().ByName("SubmitProofResponse"))
	check(d.conn.Invoke(t.Context(), "/"+client.Service+"/SubmitProof", submit, receipt))
	expectNoProof(t, d.result(receipt.Get(receipt.Descriptor().Fields().ByName("job_id")).String()), "FAILED")
	d.awaitIdle()
}

func TestTheSizeLimitCanBeRaised(t *testing.T) {
	const limit = 700 << 20
	d := start(t, "daemon.max_request_bytes = '700MiB'", "scheduler.max_queued_bytes = '1GiB'")
	raw := d.dialRaw()
	for size, refusal := range map[int]string{limit + 1: "daemon.max_request_bytes", limit: "scheduler.max_queued_bytes"} {
		raw.open("Prove")
		raw.send(append(prefix(size), make([]byte, 1024)...), false)
		got := raw.outcome()
		equal(t, got["grpc-status"], "8")
		contains(t, got["grpc-message"], refusal)
	}
	equal(t, d.status("memory.peak_bytes"), any(0.0))
}

func TestUploadsCountInTheBudgetAndLeaveRoomForPoSt(t *testing.T) {
	d := start(t, "scheduler.max_queued_bytes = '64MiB'")
	announce := func(kind, mebibytes int) *rawClient {
		raw := d.dialRaw()
		raw.open("SubmitProof")
		raw.send(append(append(prefix(mebibytes<<20), 2<<3, byte(kind)), make([]byte, 1000)...), false)
		return raw
	}
	equal(t, announce(client.PoRep, 100).outcome()["grpc-status"], "8")
	sealing := announce(client.PoRep, 22)
	d.awaitStatus("memory.request_bytes", float64(44<<20))
	equal(t, announce(client.Snap, 4).outcome()["grpc-status"], "8")
	post := announce(client.WindowPoSt, 4)
	d.awaitStatus("memory.request_bytes", float64(52<<20))
	check(sealing.WriteRSTStream(sealing.stream, http2.ErrCodeCancel))
	check(post.WriteRSTStream(post.stream, http2.ErrCodeCancel))
	d.awaitIdle()
}

func TestSlowAndIdleClientsTimeOutButNotOneThatWaitsForAProof(t *testing.T) {
	d := startFaulty(t, "daemon.read_timeout = '2s'", "daemon.idle_timeout = '500ms'")
	waiting := d.proveHeld(t.Context(), d.conn, window)
	silent, idle, slow := d.dialSocket(), d.dialRaw(), d.dialRaw()
	slow.open("Prove")
	slow.send(append(prefix(5000), make([]byte, 1000)...), false)
	got := slow.outcome()
	equal(t, got["grpc-status"], "4")
	contains(t, got["grpc-message"], "too slowly")
	equal(t, idle.goAways(), 2)
	must(io.ReadAll(silent))
	d.order("release")
	expectProof(t, <-waiting, window)
	d.awaitIdle()
}

func TestAnIdleConnectionMakesWayAtTheLimit(t *testing.T) {
	const spareConnections = 2
	d := start(t, "daemon.max_connections = 2")
	oldest := d.dialSocket()
	must(oldest.Read(make([]byte, 1)))
	for range 1 + spareConnections {
		d.dialRaw()
	}
	d.ask("GetStatus", client.Fields{})
	must(io.ReadAll(oldest))
}

func TestPlainHTTPOnTheGRPCPortIsDropped(t *testing.T) {
	d := start(t)
	must(io.WriteString(d.dialSocket(), "GET /status HTTP/1.1\r\nHost: localhost\r\n\r\n"))
	d.awaitLog("does not speak gRPC")
}
