//! A header written compactly in RON, for the built-in examples and for tests.

use indexmap::IndexMap;
use serde::Deserialize;

use super::{Header, Tensor, TensorType, Value};

#[derive(Deserialize)]
struct Outline {
    metadata: IndexMap<String, Literal>,
    tensors: Vec<Row>,
}

/// Name, type and dimensions, then the inclusive runs of layers for which `*` in the name stands.
#[derive(Deserialize)]
struct Row(String, String, Vec<u64>, Vec<(u32, u32)>);

#[derive(Deserialize)]
#[serde(untagged)]
enum Literal {
    Bool(bool),
    Integer(i64),
    Float(f64),
    Text(String),
    List(Vec<Literal>),
}

impl From<Literal> for Value {
    fn from(literal: Literal) -> Self {
        match literal {
            Literal::Bool(flag) => Self::Bool(flag),
            Literal::Integer(number) => Self::Integer(number.into()),
            Literal::Float(number) => Self::Float(number),
            Literal::Text(text) => Self::Text(text),
            Literal::List(items) => {
                Self::List { length: items.len() as u64, items: items.into_iter().map(Self::from).collect() }
            }
        }
    }
}

/// # Panics
/// Outlines are part of the project, never a user's input, so a malformed one is a bug.
pub fn expand(text: &str) -> Header {
    let outline: Outline = ron::from_str(text).expect("an outline is valid RON");
    let mut tensors = Vec::new();
    for Row(pattern, kind, dims, runs) in outline.tensors {
        let kind = TensorType::from_name(&kind).expect("an outline names known types");
        let tensor = Tensor { name: pattern, kind, bytes: kind.bytes_for(dims.iter().product()), dims };
        for layer in runs.iter().flat_map(|&(first, last)| first..=last) {
            tensors
                .push((Some(layer), Tensor { name: tensor.name.replace('*', &layer.to_string()), ..tensor.clone() }));
        }
        if runs.is_empty() {
            tensors.push((None, tensor));
        }
    }
    tensors.sort_by_key(|(layer, _)| *layer);
    Header {
        version: 3,
        metadata: outline.metadata.into_iter().map(|(key, literal)| (key, literal.into())).collect(),
        full_length: tensors.iter().map(|(_, tensor)| tensor.bytes).sum(),
        tensors: tensors.into_iter().map(|(_, tensor)| tensor).collect(),
        ..Header::default()
    }
}
