package client

import (
	"context"
	"encoding/json"
	"fmt"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"
)

// MaxMessageBytes is Curio's limit, each way.
const MaxMessageBytes = 256 << 20

// Dial takes "unix:///path" or "host:port". The connection is in plaintext unless an option says otherwise.
func Dial(address string, options ...grpc.DialOption) (*grpc.ClientConn, error) {
	return grpc.NewClient(address, append([]grpc.DialOption{
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithDefaultCallOptions(grpc.MaxCallSendMsgSize(MaxMessageBytes), grpc.MaxCallRecvMsgSize(MaxMessageBytes)),
	}, options...)...)
}

// InOrder writes a message's fields by number, as Curio's generated code does. Dynamic messages would shuffle them.
type InOrder struct{}

func (InOrder) Name() string { return "proto" }

func (InOrder) Marshal(message any) ([]byte, error) {
	return proto.MarshalOptions{Deterministic: true}.Marshal(message.(proto.Message))
}

func (InOrder) Unmarshal(data []byte, message any) error {
	return proto.Unmarshal(data, message.(proto.Message))
}

// Fields is a message as proto3 JSON has it.
type Fields map[string]any

// Call sends a request, and fills the response unless it is nil. Both are Go values shaped like their messages' JSON.
func Call(ctx context.Context, conn *grpc.ClientConn, name string, request, response any) error {
	method := Contract.Services().Get(0).Methods().ByName(protoreflect.Name(name))
	in, out := dynamicpb.NewMessage(method.Input()), dynamicpb.NewMessage(method.Output())
	text, err := json.Marshal(request)
	if err != nil {
		return err
	}
	if err := protojson.Unmarshal(text, in); err != nil {
		return err
	}
	if err := conn.Invoke(ctx, "/"+Service+"/"+name, in, out, grpc.ForceCodec(InOrder{})); err != nil || response == nil {
		return err
	}
	if text, err = (protojson.MarshalOptions{EmitDefaultValues: true}).Marshal(out); err != nil {
		return err
	}
	return json.Unmarshal(text, response)
}

// Result is an AwaitProofResponse.
type Result struct {
	JobID        string `json:"jobId"`
	Status       string `json:"status"`
	Proof        []byte `json:"proof,omitempty"`
	ErrorMessage string `json:"errorMessage,omitempty"`
	QueueWaitMs  uint64 `json:"queueWaitMs,string"`
	SrsLoadMs    uint64 `json:"srsLoadMs,string"`
	SynthesisMs  uint64 `json:"synthesisMs,string"`
	GpuComputeMs uint64 `json:"gpuComputeMs,string"`
	TotalMs      uint64 `json:"totalMs,string"`
}

// Err is nil only for COMPLETED.
func (r Result) Err() error {
	if r.Status == "COMPLETED" {
		return nil
	}
	return fmt.Errorf("%s: %s", r.Status, r.ErrorMessage)
}

// Prove is the one call that Curio makes.
func Prove(ctx context.Context, conn *grpc.ClientConn, request Request) (Result, error) {
	var response struct{ Result Result }
	err := Call(ctx, conn, "Prove", Fields{"submit": request}, &response)
	return response.Result, err
}
