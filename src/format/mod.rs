//! Bytes to headers. Everything here sees a reader, never a path or a URL.

pub mod gguf;
mod metadata;
pub mod outline;
mod tensor_type;

pub use metadata::{Metadata, Value};
pub use tensor_type::TensorType;

/// What one file says about itself, without its weights.
#[derive(Clone, Debug, Default)]
pub struct Header {
    pub version: u32,
    pub big_endian: bool,
    pub metadata: Metadata,
    pub tensors: Vec<Tensor>,
    pub special_tokens: Vec<SpecialToken>,
    /// The length of the file when it is complete.
    pub full_length: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tensor {
    pub name: String,
    pub kind: TensorType,
    /// The row length comes first, as in ggml.
    pub dims: Vec<u64>,
    pub bytes: u64,
}

impl Tensor {
    /// The extent along `axis`, which is 1 past the tensor's rank.
    pub fn dim(&self, axis: usize) -> u64 {
        self.dims.get(axis).copied().unwrap_or(1)
    }

    pub fn elements(&self) -> u64 {
        self.dims.iter().fold(1, |total, &dim| crate::units::product([total, dim]))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SpecialToken {
    /// Such as `bos` or `padding`.
    pub role: String,
    pub id: u64,
    pub text: Option<String>,
}
