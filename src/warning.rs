//! What a result cannot promise, carried along with it.

use serde::Serialize;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Warning {
    /// Stable, for programs that read the JSON.
    pub code: &'static str,
    pub message: String,
    #[serde(skip)]
    pub makes_approximate: bool,
}

impl Warning {
    pub fn new(code: &'static str, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), makes_approximate: false }
    }

    /// A warning that part of the model or its settings was not understood.
    pub fn approximate(code: &'static str, message: impl Into<String>) -> Self {
        Self { makes_approximate: true, ..Self::new(code, message) }
    }
}
