//! A folder of quants of one model.

use std::path::{Path, PathBuf};

use willfit::format::TensorType;

use super::gguf_writer::Writer;

/// Writes Llama 3.1 8B with every matrix of one type, as `Llama-KIND.gguf`.
pub fn write(dir: &Path, kind: &str) -> PathBuf {
    let mut header = super::header("Llama-3.1-8B-Q4_K_M");
    header.metadata.shift_remove("general.file_type");
    for tensor in header.tensors.iter_mut().filter(|tensor| tensor.dims.len() > 1) {
        tensor.kind = TensorType::from_name(kind).expect("a tensor type");
        tensor.bytes = tensor.kind.bytes_for(tensor.elements());
    }
    let path = dir.join(format!("Llama-{kind}.gguf"));
    Writer::default().write(&path, &header);
    path
}

/// Three quants, a damaged one, and an adapter whose name looks like a quant's.
pub fn folder() -> tempfile::TempDir {
    let dir = tempfile::tempdir().expect("a folder");
    for kind in ["Q4_0", "Q8_0", "F16"] {
        write(dir.path(), kind);
    }
    std::fs::write(dir.path().join("Llama-Q2_K.gguf"), "not a model").expect("the folder is writable");
    Writer::default().write(&dir.path().join("Llama-F32.gguf"), &super::header("LoRA-r32-Llama-3.1-8B-F16"));
    dir
}
