//! Shared by the test programs and benchmarks: models with real shapes, and sparse GGUF files of them.
#![allow(dead_code, reason = "each test program uses a part of this")]

pub mod checkpoints;
pub mod gguf_writer;
pub mod images;
pub mod probes;
pub mod quants;
pub mod replies;
pub mod seeds;
pub mod server;
pub mod stand_in;

use std::path::{Path, PathBuf};

use willfit::estimate::{Estimate, Workload};
use willfit::format::{Header, Value, outline};
use willfit::frontend;
use willfit::frontend::parse_flags;
use willfit::hardware::{Gpu, Machine, Ram};
use willfit::model::Model;
use willfit::settings::{Loader, Settings};
use willfit::shell::Shell;
use willfit::units::{GIB, MIB};
use willfit::warning::Warning;

pub fn header(name: &str) -> Header {
    let folders = ["tests/models", "tests/images/parts", "resources/examples"];
    let read = |folder| {
        std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder).join(format!("{name}.ron"))).ok()
    };
    outline::expand(&folders.into_iter().find_map(read).expect("the model has an outline"))
}

pub fn model(name: &str) -> Model {
    Model::new(format!("{name}.gguf"), header(name), Vec::new()).expect("the outline is a valid model")
}

/// Writes `NAME.gguf` into `dir`.
pub fn model_file(dir: &Path, name: &str) -> PathBuf {
    let path = dir.join(format!("{name}.gguf"));
    gguf_writer::Writer::default().write(&path, &header(name));
    path
}

/// CUDA cards of these sizes, and 64 GiB of RAM.
pub fn machine(gpus_mib: &[u64]) -> Machine {
    Machine { ram: Ram::of_size(64 * GIB), gpus: gpus_mib.iter().map(|mib| Gpu::of_size(mib * MIB)).collect() }
}

/// `flags` are separated by spaces.
pub fn settings(flags: &str) -> Settings {
    let args: Vec<String> = flags.split_whitespace().map(str::to_owned).collect();
    parse_flags(Loader::llama_cpp(), &args).expect("the flags are valid").settings
}

pub fn estimate(name: &str, gpus_mib: &[u64], flags: &str) -> Estimate {
    frontend::estimate(&Workload::new(model(name)), &settings(flags), &machine(gpus_mib))
        .expect("the settings are valid")
}

pub fn warning_codes(estimate: &Estimate) -> Vec<&str> {
    estimate.warnings.iter().map(code).collect()
}

/// As the JSON spells it.
pub fn code(warning: &Warning) -> &'static str {
    serde_json::to_value(warning.code).expect("a name").as_str().expect("text").to_owned().leak()
}

pub fn args(settings: &Settings) -> Vec<String> {
    settings.to_args().iter().map(ToString::to_string).collect()
}

/// What the clipboard would get.
pub fn line_in(shell: Shell, workload: &Workload, settings: &Settings) -> String {
    frontend::export(workload, settings).line_with_secrets(shell)
}

pub fn line(workload: &Workload, estimate: &Estimate) -> String {
    line_in(Shell::Posix, workload, &estimate.settings)
}

/// Weights, cache and compute buffer of one device.
pub fn buffers(estimate: &Estimate, device: usize) -> [u64; 3] {
    let usage = estimate.devices[device].usage;
    [usage.weights, usage.cache, usage.compute]
}

/// To within 1 MiB each.
#[track_caller]
pub fn assert_near(actual: [u64; 3], measured: [u64; 3]) {
    assert!(actual.iter().zip(measured).all(|(a, b)| a.abs_diff(b) <= MIB), "{actual:?} is not {measured:?}");
}

pub fn model_names() -> Vec<String> {
    let files =
        std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/models")).expect("the outlines are there");
    let mut names: Vec<String> =
        files.flatten().filter_map(|file| Some(file.path().file_stem()?.to_str()?.to_owned())).collect();
    names.sort();
    names
}

/// The first few layers are enough, and keep a test quick.
pub fn shortened(name: &str, layers: usize) -> Header {
    let mut header = header(name);
    let layer_of = |name: &str| name.split('.').find_map(|part| part.parse::<usize>().ok());
    header.tensors.retain(|tensor| layer_of(&tensor.name).is_none_or(|layer| layer < layers));
    let key = format!("{}.block_count", header.metadata["general.architecture"]);
    header.metadata.entry(key).and_modify(|count| *count = Value::Integer(layers as i128));
    header
}
