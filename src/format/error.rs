//! Why a file is not a readable model, in words that say what to do about it.

use std::io;

#[derive(Debug, thiserror::Error)]
pub enum HeaderError {
    #[error("the file is empty; download it again")]
    Empty,
    #[error("this is a web page, not a model; download the file itself, not the page that shows it")]
    WebPage,
    #[error("this is a Git LFS pointer, not the model; run `git lfs pull` or download the file itself")]
    LfsPointer,
    #[error("this is an old GGML file, which llama.cpp no longer loads; get a GGUF version of the model")]
    OldGgml,
    #[error("this is not a GGUF or safetensors file; choose one, or a model's folder or config.json")]
    NotAModel,
    #[error("this is a PyTorch pickle, which is not safe to read; open its folder, or a safetensors version")]
    Pickle,
    #[error("this is GGUF version {0}, and willfit reads versions 1 to 3; look for a newer willfit")]
    Version(u32),
    #[error("the file is cut off inside its header; let the download finish, or download it again")]
    CutHeader,
    #[error(
        "the header claims an impossible {count} {what} (the limit is {limit}); the file is damaged, download it again"
    )]
    ImpossibleCount { what: &'static str, count: u64, limit: u64 },
    #[error("the header is damaged: {0}; download the file again")]
    Damaged(String),
    #[error("{0}")]
    Io(io::Error),
}

impl From<io::Error> for HeaderError {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::UnexpectedEof => Self::CutHeader,
            _ => Self::Io(error),
        }
    }
}

impl HeaderError {
    /// Names what a file is from its first bytes, given that they are not GGUF's.
    pub(super) fn for_foreign(start: &[u8]) -> Self {
        const GGML_MAGICS: [&[u8]; 5] = [b"lmgg", b"fmgg", b"tjgg", b"algg", b"nsgg"];
        let text = String::from_utf8_lossy(start);
        let text = crate::text::unwrapped(&text);
        if start.is_empty() {
            Self::Empty
        } else if b"GGUF".starts_with(start) {
            Self::CutHeader
        } else if GGML_MAGICS.iter().any(|magic| start.starts_with(magic)) {
            Self::OldGgml
        } else if start.starts_with(b"PK\x03\x04") || start.starts_with(b"\x80\x02") {
            Self::Pickle
        } else if text.starts_with("version https://git-lfs") {
            Self::LfsPointer
        } else if text.starts_with('<') {
            Self::WebPage
        } else {
            Self::NotAModel
        }
    }
}

pub(super) fn within(count: u64, what: &'static str, limit: u64) -> Result<u64, HeaderError> {
    if count > limit { Err(HeaderError::ImpossibleCount { what, count, limit }) } else { Ok(count) }
}
