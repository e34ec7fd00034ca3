//! Times bellperson's supraseal-c2 prover on one partition.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{ensure, Result};
use bellperson::{Circuit, ConstraintSystem, SynthesisError};
use bellperson_gpu::groth16::{self, SuprasealParameters, VerifyingKey};
use blstrs::{Bls12, Scalar as Fr};
use rand::rngs::OsRng;
use serde_json::{json, Value};

use crate::circuit::CircuitId;
use crate::request::Request;
use crate::witness::{with_partition, Task};

/// Notes when synthesis ends, which is when the GPU's part starts.
struct Timed<'a, C> {
    circuit: C,
    end: &'a mut Instant,
}

impl<C: Circuit<Fr>> Circuit<Fr> for Timed<'_, C> {
    fn synthesize<CS: ConstraintSystem<Fr>>(self, cs: &mut CS) -> Result<(), SynthesisError> {
        self.circuit.synthesize(cs)?;
        *self.end = Instant::now();
        Ok(())
    }
}

struct Prove {
    stem: PathBuf,
}

impl Task for Prove {
    fn run(self, circuit: impl Circuit<Fr> + Send, chain_inputs: &[Fr]) -> Result<Value> {
        let vk = VerifyingKey::<Bls12>::read(File::open(self.stem.with_extension("vk"))?)?;
        let start = Instant::now();
        let key = SuprasealParameters::<Bls12>::new(self.stem.with_extension("params"))?;
        let loaded = Instant::now();
        let mut synthesised = loaded;
        let proof = groth16::create_random_proof(Timed { circuit, end: &mut synthesised }, &key, &mut OsRng)?;
        let proved = Instant::now();
        ensure!(groth16::verify_proof(&groth16::prepare_verifying_key(&vk), &proof, chain_inputs)?, "invalid proof");
        Ok(json!({
            "key_load_seconds": (loaded - start).as_secs_f64(),
            "synthesis_seconds": (synthesised - loaded).as_secs_f64(),
            "prove_seconds": (proved - synthesised).as_secs_f64(),
        }))
    }
}

pub fn prove(request: &Request, folder: &Path) -> Result<Value> {
    let id = CircuitId { kind: request.kind, size: request.size()? };
    with_partition(request, 0, Prove { stem: folder.join(id.stem()?) })
}
