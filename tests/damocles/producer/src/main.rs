//! Drives a processor with damocles' own producer. Usage: producer STAGE TASK_FILE... -- PROGRAM ARGUMENT...
//! The tasks run at once. A line of JSON for each, in order, has its proof or its error.

use anyhow::{bail, Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::{json, Value};
use std::{env, fs, thread, time::Duration};
use vc_processors::core::ext::{BoxedFinalizeHook, BoxedPrepareHook, ProducerBuilder};
use vc_processors::core::{Processor, Task};

// The crate's own tasks need the whole prover to build, so their fields are declared here.
#[derive(Debug, Serialize, Deserialize)]
struct C2 {
    c1out: Value,
    prover_id: [u8; 32],
    sector_id: u64,
    miner_id: u64,
}

#[derive(Debug, Serialize, Deserialize)]
struct C2Output {
    proof: Vec<u8>,
}

impl Task for C2 {
    const STAGE: &'static str = "c2";
    type Output = C2Output;
}

#[derive(Debug, Serialize, Deserialize)]
struct SnapProve {
    registered_proof: String,
    vannilla_proofs: Vec<Vec<u8>>,
    comm_r_old: [u8; 32],
    comm_r_new: [u8; 32],
    comm_d_new: [u8; 32],
}

impl Task for SnapProve {
    const STAGE: &'static str = "snap_prove";
    type Output = Vec<u8>;
}

fn drive<T: Task>(files: &[String], command: &[String]) -> Result<()> {
    let producer = ProducerBuilder::<BoxedPrepareHook<T>, BoxedFinalizeHook<T>>::new(
        command[0].clone().into(),
        command[1..].to_vec(),
    )
    .stable_timeout(Duration::from_secs(60))
    .spawn::<T>()?;
    let prove = |file: &String| producer.process(serde_json::from_slice(&fs::read(file)?)?);
    thread::scope(|scope| {
        let tasks: Vec<_> = files.iter().map(|file| scope.spawn(move || prove(file))).collect();
        for task in tasks {
            match task.join().expect("the producer panicked") {
                Ok(output) => println!("{}", json!({ "output": output })),
                Err(error) => println!("{}", json!({ "error": format!("{error:#}") })),
            }
        }
    });
    Ok(())
}

fn main() -> Result<()> {
    let words: Vec<String> = env::args().skip(1).collect();
    let split = words.iter().position(|word| word == "--").context("no program is named")?;
    let (files, command) = (&words[1..split], &words[split + 1..]);
    match words[0].as_str() {
        C2::STAGE => drive::<C2>(files, command),
        SnapProve::STAGE => drive::<SnapProve>(files, command),
        other => bail!("{other} is not a stage"),
    }
}
