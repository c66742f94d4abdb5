//! Why a header or a config describes no model, in words that say what to do about it.

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ModelError {
    #[error("the header's {key} is {value}, which no real model has; the file is damaged, download it again")]
    ImpossibleValue { key: String, value: String },
    #[error("the header lacks {0}, which llama.cpp needs; convert or download the model again")]
    MissingKey(String),
    #[error("the header's {0}; the file is damaged and llama.cpp would refuse it, so download or convert it again")]
    Mismatch(String),
    #[error("the tensor {0} appears twice; the file is damaged, download it again")]
    RepeatedTensor(String),
    #[error("the config's {key} is {value}, which no real model has; correct it, or download it again")]
    ImpossibleConfig { key: String, value: String },
    #[error("the config lacks {0}, so it does not describe a language model; choose a model's config.json")]
    MissingConfigKey(String),
}
