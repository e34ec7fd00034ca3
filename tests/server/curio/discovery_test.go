package curio_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	health "google.golang.org/grpc/health/grpc_health_v1"
	reflection "google.golang.org/grpc/reflection/grpc_reflection_v1"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/types/descriptorpb"

	"cuzk/tests/curio/client"
)

func TestReflectionServesTheContract(t *testing.T) {
	d := start(t)
	for _, version := range []string{"v1", "v1alpha"} {
		service := "grpc.reflection." + version + ".ServerReflection"
		stream := must(d.conn.NewStream(t.Context(), &grpc.StreamDesc{ClientStreams: true, ServerStreams: true},
			"/"+service+"/ServerReflectionInfo"))
		ask := func(request *reflection.ServerReflectionRequest) *reflection.ServerReflectionResponse {
			response := new(reflection.ServerReflectionResponse)
			check(stream.SendMsg(request))
			check(stream.RecvMsg(response))
			equal(t, proto.Equal(response.OriginalRequest, request), true)
			return response
		}
		find := func(symbol string) *reflection.ServerReflectionResponse {
			return ask(&reflection.ServerReflectionRequest{
				MessageRequest: &reflection.ServerReflectionRequest_FileContainingSymbol{FileContainingSymbol: symbol}})
		}
		fileOf := func(symbol string) *descriptorpb.FileDescriptorProto {
			file := new(descriptorpb.FileDescriptorProto)
			check(proto.Unmarshal(find(symbol).GetFileDescriptorResponse().FileDescriptorProto[0], file))
			return file
		}

		services := ask(&reflection.ServerReflectionRequest{
			MessageRequest: &reflection.ServerReflectionRequest_ListServices{}}).GetListServicesResponse().Service
		contains(t, fmt.Sprint(services), client.Service, service, "grpc.health.v1.Health")
		for _, listed := range services {
			file := fileOf(listed.Name)
			equal(t, file.GetPackage()+"."+file.Service[0].GetName(), listed.Name)
		}
		served := fileOf("cuzk.v1.ProveRequest")
		// Curio's contract lacks the request's last field.
		request := served.MessageType[0]
		last := len(request.Field) - 1
		equal(t, request.Field[last].GetName(), "partition_proofs")
		request.Field = request.Field[:last]
		for _, message := range served.MessageType {
			for _, field := range message.Field {
				field.JsonName = nil
			}
		}
		if want := protodesc.ToFileDescriptorProto(client.Contract); !proto.Equal(served, want) {
			t.Errorf("the daemon serves\n%v\nand the contract is\n%v", served, want)
		}
		equal(t, codes.Code(find("no.such.Thing").GetErrorResponse().ErrorCode), codes.NotFound)
		check(stream.CloseSend())
		equal(t, stream.RecvMsg(new(reflection.ServerReflectionResponse)), io.EOF)
	}
}

func TestGrpcurlNeedsNoProtoFile(t *testing.T) {
	d := start(t, "daemon.listen = '127.0.0.1:0'")
	program := strings.Fields(must(run("go", "tool", "-n", "grpcurl")))
	grpcurl := func(data string, words ...string) string {
		return must(run(append([]string{program[len(program)-1], "-plaintext", "-d", data, d.address}, words...)...))
	}
	contains(t, grpcurl("", "list"), client.Service)
	contains(t, grpcurl("", "describe", client.Service), "rpc PreloadSRS")
	contains(t, grpcurl("", client.Service+"/GetStatus"), "window-post", "wpost-2k")
	contains(t, grpcurl(`{"submit": {"proof_kind": "WINNING_POST"}}`, client.Service+"/Prove"), "FAILED")
	contains(t, grpcurl("", "grpc.health.v1.Health/Check"), "SERVING")
}

func TestHealthFollowsWarmUpAndDrain(t *testing.T) {
	d := configure(t, "srs.dev_keys = "+seed, "srs.preload = ['wpost-2k']")
	d.launch(nil, faultyDaemon, d.config, "hold-loads").connect()
	probe := health.NewHealthClient(d.conn)
	watch := must(probe.Watch(t.Context(), &health.HealthCheckRequest{}))
	expect := func(state string, serving health.HealthCheckResponse_ServingStatus, code int) {
		t.Helper()
		equal(t, must(watch.Recv()).Status, serving)
		for _, service := range []string{"", client.Service} {
			equal(t, must(probe.Check(t.Context(), &health.HealthCheckRequest{Service: service})).Status, serving)
		}
		equal(t, must(probe.Check(t.Context(), &health.HealthCheckRequest{Service: "liveness"})).Status,
			health.HealthCheckResponse_SERVING)
		response, body := d.get("/healthz")
		equal(t, response.StatusCode, code)
		equal(t, body, state+"\n")
	}
	expect("starting", health.HealthCheckResponse_NOT_SERVING, http.StatusServiceUnavailable)
	d.awaitLog("DEVELOPMENT KEYS")
	d.order("release")
	expect("ready", health.HealthCheckResponse_SERVING, http.StatusOK)
	_, err := probe.Check(t.Context(), &health.HealthCheckRequest{Service: "other"})
	expectCode(t, err, codes.NotFound, "other")

	d.proveHeld(t.Context(), d.conn, window)
	d.signal(syscall.SIGTERM)
	expect("draining", health.HealthCheckResponse_NOT_SERVING, http.StatusServiceUnavailable)
	d.signal(syscall.SIGTERM)
	_, err = watch.Recv()
	expectCode(t, err, codes.Unavailable, "shutting down")
	d.expectExit(0)
}
