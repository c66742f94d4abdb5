//! Image models for tests, put together from the outlines of their parts.

use std::path::{Path, PathBuf};

use willfit::format::Header;
use willfit::model::Model;
use willfit::plan::Scenario;

use super::checkpoints::{self, table};

pub fn header(name: &str) -> Header {
    let [_, parts] = table("images/measured/files.txt").into_iter().find(|row| row[0] == name).expect("a known file");
    let mut whole = Header { version: 3, ..Header::default() };
    for (prefix, part) in parts.split(' ').filter_map(|word| word.split_once('@')) {
        let mut tensors = super::header(part).tensors;
        tensors.iter_mut().for_each(|tensor| tensor.name.insert_str(0, prefix));
        whole.tensors.extend(tensors);
    }
    whole
}

pub fn model(name: &str) -> Model {
    Model::new(format!("{name}.gguf"), header(name), Vec::new()).expect("a valid model")
}

/// With every name changed by `rename`, which may also drop a tensor.
pub fn renamed(name: &str, rename: impl Fn(&str) -> Option<String>) -> Model {
    let mut header = header(name);
    header.tensors.retain_mut(|tensor| rename(&tensor.name).map(|name| tensor.name = name).is_some());
    Model::new(format!("{name}.gguf"), header, Vec::new()).expect("a valid model")
}

pub fn file(folder: &Path, name: &str) -> PathBuf {
    let path = folder.join(format!("{name}.gguf"));
    super::gguf_writer::Writer::default().write(&path, &header(name));
    path
}

/// The first of `files` is the model.
pub fn scenario(files: &str, gpus_gib: &[u64], flags: &str) -> Scenario {
    let mut models = files.split(' ').map(model);
    let mut scenario = checkpoints::scenario(models.next().expect("a model"), "sd.cpp", gpus_gib, flags);
    for part in models {
        scenario.workload.attach(part, None).expect("it belongs");
    }
    scenario
}
