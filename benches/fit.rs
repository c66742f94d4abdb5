//! The time of one search, with its alternatives, from a parsed model.

#[path = "../tests/support/mod.rs"]
mod support;

use std::hint::black_box;

use willfit::estimate::Workload;
use willfit::plan::fit::{Options, fit};
use willfit::plan::{Cancel, Scenario};

const MODELS: [&str; 4] =
    ["Llama-3.1-8B-Q4_K_M", "Llama-3.3-70B-Q4_K_M", "Qwen3-30B-A3B-Q4_K_M", "Qwen3.5-35B-A3B-Q4_K_M"];

fn main() {
    divan::main();
}

fn search(bencher: divan::Bencher, name: &str, gpus_mib: &[u64]) {
    let (workload, machine) = (Workload::new(support::model(name)), support::machine(gpus_mib));
    let scenario = Scenario { workload, settings: support::settings(""), machine };
    bencher.bench_local(|| fit(black_box(&scenario), Options::default(), &Cancel::default()));
}

#[divan::bench(args = MODELS)]
fn one_gpu(bencher: divan::Bencher, name: &str) {
    search(bencher, name, &[12288]);
}

#[divan::bench(args = MODELS)]
fn three_uneven_gpus(bencher: divan::Bencher, name: &str) {
    search(bencher, name, &[8192, 4096, 6144]);
}
