// Package client talks to a prover as Curio does, through grpc-go.
//
// It states the contract afresh and does not read the project's .proto file, so a slip in that file fails the tests.
package client

import (
	"strconv"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"
)

// Service is the full name of the prover's service.
const Service = "cuzk.v1.ProvingEngine"

// Contract describes the service and its messages.
var Contract = buildContract()

// field reads "NUMBER NAME [repeated] TYPE".
func field(text string) *descriptorpb.FieldDescriptorProto {
	words := strings.Fields(text)
	number, err := strconv.Atoi(words[0])
	if err != nil {
		panic(err)
	}
	made := &descriptorpb.FieldDescriptorProto{
		Number: proto.Int32(int32(number)),
		Name:   &words[1],
		Label:  descriptorpb.FieldDescriptorProto_LABEL_OPTIONAL.Enum(),
	}
	if words[2] == "repeated" {
		made.Label = descriptorpb.FieldDescriptorProto_LABEL_REPEATED.Enum()
	}
	typeName := words[len(words)-1]
	if scalar, ok := descriptorpb.FieldDescriptorProto_Type_value["TYPE_"+strings.ToUpper(typeName)]; ok {
		made.Type = descriptorpb.FieldDescriptorProto_Type(scalar).Enum()
	} else {
		made.TypeName = &typeName
	}
	return made
}

func message(name string, fields ...string) *descriptorpb.DescriptorProto {
	made := &descriptorpb.DescriptorProto{Name: &name}
	for _, text := range fields {
		made.Field = append(made.Field, field(text))
	}
	return made
}

// enum numbers its values from zero.
func enum(name string, values ...string) *descriptorpb.EnumDescriptorProto {
	made := &descriptorpb.EnumDescriptorProto{Name: &name}
	for number, value := range values {
		made.Value = append(made.Value,
			&descriptorpb.EnumValueDescriptorProto{Name: &value, Number: proto.Int32(int32(number))})
	}
	return made
}

func nest(outer *descriptorpb.DescriptorProto, inner *descriptorpb.EnumDescriptorProto) *descriptorpb.DescriptorProto {
	outer.EnumType = append(outer.EnumType, inner)
	return outer
}

func messages() []*descriptorpb.DescriptorProto {
	return []*descriptorpb.DescriptorProto{
		message("SubmitProofRequest", "1 request_id string", "2 proof_kind ProofKind", "3 sector_size uint64",
			"4 registered_proof uint64", "5 priority Priority", "10 vanilla_proof bytes",
			"11 vanilla_proofs repeated bytes", "20 sector_number uint64", "21 miner_id uint64", "22 randomness bytes",
			"23 partition_index uint32", "30 comm_r_old bytes", "31 comm_r_new bytes", "32 comm_d_new bytes"),
		message("SubmitProofResponse", "1 job_id string", "2 queue_position uint32", "3 assigned_gpu string"),
		message("AwaitProofRequest", "1 job_id string", "2 timeout_ms uint64"),
		nest(message("AwaitProofResponse", "1 job_id string", "2 status Status", "3 proof bytes",
			"4 error_message string", "10 queue_wait_ms uint64", "11 srs_load_ms uint64", "12 synthesis_ms uint64",
			"13 gpu_compute_ms uint64", "14 total_ms uint64"),
			enum("Status", "UNKNOWN", "COMPLETED", "FAILED", "CANCELLED", "TIMEOUT")),
		message("ProveRequest", "1 submit SubmitProofRequest"),
		message("ProveResponse", "1 result AwaitProofResponse"),
		message("CancelProofRequest", "1 job_id string"),
		message("CancelProofResponse", "1 was_running bool"),
		message("GetStatusRequest"),
		message("GetStatusResponse", "1 gpus repeated GPUStatus", "2 loaded_srs repeated SRSStatus",
			"3 queues repeated QueueStatus", "4 total_proofs_completed uint64", "5 total_proofs_failed uint64",
			"6 uptime_seconds uint64", "7 pinned_memory_bytes uint64", "8 pinned_memory_limit_bytes uint64"),
		message("GPUStatus", "1 ordinal uint32", "2 name string", "3 vram_total_bytes uint64",
			"4 vram_free_bytes uint64", "5 current_job_id string", "6 current_proof_kind string"),
		nest(message("SRSStatus", "1 circuit_id string", "2 tier Tier", "3 size_bytes uint64", "4 ref_count uint32"),
			enum("Tier", "HOT", "WARM", "COLD")),
		message("QueueStatus", "1 proof_kind string", "2 pending uint32", "3 in_progress uint32"),
		message("GetMetricsRequest"),
		message("GetMetricsResponse", "1 prometheus_text string"),
		message("PreloadSrsRequest", "1 circuit_id string"),
		message("PreloadSrsResponse", "1 already_loaded bool", "2 load_time_ms uint64"),
		message("EvictSrsRequest", "1 circuit_id string"),
		message("EvictSrsResponse", "1 was_loaded bool", "2 freed_bytes uint64"),
	}
}

func buildContract() protoreflect.FileDescriptor {
	service := &descriptorpb.ServiceDescriptorProto{Name: proto.String("ProvingEngine")}
	for _, name := range []string{"SubmitProof", "AwaitProof", "Prove", "CancelProof", "GetStatus", "GetMetrics",
		"PreloadSRS", "EvictSRS"} {
		stem := strings.Replace(name, "SRS", "Srs", 1)
		service.Method = append(service.Method, &descriptorpb.MethodDescriptorProto{
			Name: &name, InputType: proto.String(stem + "Request"), OutputType: proto.String(stem + "Response")})
	}
	file, err := protodesc.NewFile(&descriptorpb.FileDescriptorProto{
		Name:        proto.String("cuzk/v1/proving.proto"),
		Package:     proto.String("cuzk.v1"),
		Syntax:      proto.String("proto3"),
		MessageType: messages(),
		EnumType: []*descriptorpb.EnumDescriptorProto{
			enum("ProofKind", "PROOF_KIND_UNSPECIFIED", "POREP_SEAL_COMMIT", "SNAP_DEALS_UPDATE",
				"WINDOW_POST_PARTITION", "WINNING_POST"),
			enum("Priority", "PRIORITY_UNSPECIFIED", "LOW", "NORMAL", "HIGH", "CRITICAL"),
		},
		Service: []*descriptorpb.ServiceDescriptorProto{service},
	}, nil)
	if err != nil {
		panic(err)
	}
	return file
}
