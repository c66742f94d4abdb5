//! JSON as Python writes it: `config.json` and its like.

use serde_json::{Map, Value as Json};

use super::{Metadata, Value};
use crate::text::decoded;

pub type Object = Map<String, Json>;

/// A quantisation config that lists every module reaches a few hundred KiB.
pub const MAX_CONFIG_BYTES: u64 = 4 << 20;
const MAX_LISTED: usize = 16;
const MAX_KEYS: usize = 4096;

pub fn parse_object(bytes: &[u8]) -> Result<Object, serde_json::Error> {
    // Python writes these bare, though JSON has no such numbers.
    serde_json::from_str(&decoded(bytes).replace("Infinity", "1e308").replace("NaN", "0"))
}

/// For showing: nested keys are joined with dots.
pub fn to_metadata(object: &Object) -> Metadata {
    let mut metadata = Metadata::new();
    flatten("", object, &mut metadata);
    metadata
}

fn flatten(prefix: &str, object: &Object, metadata: &mut Metadata) {
    for (key, json) in object {
        let key = format!("{prefix}{key:.200}");
        match json {
            _ if metadata.len() >= MAX_KEYS => return,
            Json::Object(inner) => flatten(&format!("{key}."), inner, metadata),
            _ => drop(metadata.insert(key, value(json))),
        }
    }
}

fn value(json: &Json) -> Value {
    match json {
        Json::Bool(flag) => Value::Bool(*flag),
        Json::Number(number) => {
            number.as_i128().map_or_else(|| Value::Float(number.as_f64().unwrap_or_default()), Value::Integer)
        }
        Json::String(text) => Value::Text(text.clone()),
        Json::Array(items) => {
            Value::List { length: items.len() as u64, items: items.iter().take(MAX_LISTED).map(value).collect() }
        }
        other => Value::Text(other.to_string()),
    }
}
