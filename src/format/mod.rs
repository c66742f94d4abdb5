//! Bytes to headers. Everything here sees a reader, never a path or a URL.

mod error;
pub mod gguf;
pub mod json;
mod metadata;
pub mod outline;
pub mod safetensors;
mod tensor_type;

use std::io::{BufRead, Read, Seek};

pub use error::HeaderError;
pub use metadata::{Metadata, Value};
pub use tensor_type::TensorType;

/// What one file says about itself, without its weights.
#[derive(Clone, Debug, Default)]
pub struct Header {
    /// GGUF's; 0 for any other format.
    pub version: u32,
    pub big_endian: bool,
    pub metadata: Metadata,
    pub tensors: Vec<Tensor>,
    pub special_tokens: Vec<SpecialToken>,
    /// The length of the file when it is complete.
    pub full_length: u64,
}

impl Header {
    pub fn is_gguf(&self) -> bool {
        self.version > 0
    }
}

/// A GGUF or safetensors header, whatever the file is called.
pub fn read_header(mut reader: impl BufRead + Seek, file_length: Option<u64>) -> Result<Header, HeaderError> {
    let mut start = Vec::new();
    reader.by_ref().take(safetensors::SIGNATURE_BYTES).read_to_end(&mut start)?;
    reader.seek_relative(-(start.len() as i64))?;
    if safetensors::begins(&start) { safetensors::read_header(reader) } else { gguf::read_header(reader, file_length) }
}

/// No more than the length of the header that begins with `start`.
pub fn least_header_length(start: &[u8]) -> u64 {
    if safetensors::begins(start) { safetensors::header_length(start) } else { gguf::least_header_length(start) }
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
