"""Proves a WindowPoSt partition through a daemon, and writes the proof to standard output.

pip install grpcio grpcio-tools
PYTHONPATH=proto python3 window_post.py ADDRESS POST_TYPE MINER_ID RANDOMNESS_IN_HEX VANILLA_FILE...
"""

import sys
from pathlib import Path

import grpc  # type: ignore

messages, services = grpc.protos_and_services("cuzk/v1/proving.proto")
address, post_type, miner_id, randomness, *files = sys.argv[1:]
submit = messages.SubmitProofRequest(
    request_id="example",
    proof_kind=messages.WINDOW_POST_PARTITION,
    registered_proof=int(post_type),
    miner_id=int(miner_id),
    randomness=bytes.fromhex(randomness),
    vanilla_proofs=[Path(file).read_bytes() for file in files],
)
with grpc.insecure_channel(address) as channel:
    result = services.ProvingEngineStub(channel).Prove(messages.ProveRequest(submit=submit), timeout=600).result
if result.status != result.COMPLETED:
    sys.exit(result.error_message)
sys.stdout.buffer.write(result.proof)
