//! The converter's `measurement.json`: how well each option keeps each block's output.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value as Json;

use super::{BlockOption, Exl2Error, Format};
use crate::model::checkpoint::Half;
use crate::text::{decoded, read_small_file};

const MAX_MEASUREMENT_BYTES: u64 = 32 << 20;
const MOST_OPTIONS: usize = 256;
const COLUMNS: [&[&str]; 7] = [
    &["q_proj"],
    &["k_proj"],
    &["v_proj"],
    &["o_proj"],
    &["gate_proj", "w1"],
    &["up_proj", "w3"],
    &["down_proj", "w2"],
];

/// For each layer's half, its options.
#[derive(Debug, Default, PartialEq)]
pub struct Measurement(pub(super) BTreeMap<(usize, Half), Vec<BlockOption>>);

impl Measurement {
    pub fn from_file(path: &Path) -> Result<Self, Exl2Error> {
        let bytes =
            read_small_file(path, MAX_MEASUREMENT_BYTES).map_err(|error| Exl2Error::Measurement(error.to_string()))?;
        Self::parse(&decoded(&bytes))
    }

    pub fn parse(text: &str) -> Result<Self, Exl2Error> {
        let json: Json = serde_json::from_str(text).map_err(|error| Exl2Error::Measurement(error.to_string()))?;
        let mut measurement = Self::default();
        for (key, block) in json["measurement"].as_object().into_iter().flatten() {
            let Some((layer, name)) = key.split_once("layers.").and_then(|(_, rest)| rest.split_once('.')) else {
                continue;
            };
            let Ok(layer) = layer.parse() else { continue };
            let halves = match name {
                "parallel_decoder" => vec![(Half::Mixer, &block["attn"]), (Half::FeedForward, &block["mlp"])],
                "self_attn" => vec![(Half::Mixer, block)],
                _ => vec![(Half::FeedForward, block)],
            };
            for (half, options) in halves.into_iter().filter_map(|(half, it)| Some((half, it.as_array()?))) {
                let options = options.iter().take(MOST_OPTIONS).map(option).collect::<Option<_>>();
                let options = options
                    .ok_or_else(|| Exl2Error::Measurement(format!("{key:.80} has an option that is not whole")))?;
                measurement.0.insert((layer, half), options);
            }
        }
        if measurement.0.is_empty() {
            Err(Exl2Error::Measurement("it measures no layer".to_owned()))
        } else {
            Ok(measurement)
        }
    }
}

fn option(json: &Json) -> Option<BlockOption> {
    let given = COLUMNS.iter().filter_map(|names| names.iter().find_map(|name| json.get(name)));
    Some((given.map(format).collect::<Option<_>>()?, Some(1.0 - json["accuracy"].as_f64()?)))
}

fn format(json: &Json) -> Option<Format> {
    let part = |(bits, share): (&Json, &Json)| {
        let group = json["group_size"].get(bits.to_string()).unwrap_or(&json["group_size"]);
        format!("{}:{bits}b_{group}g", share.as_f64().unwrap_or(-1.0))
    };
    let parts: Vec<String> =
        json["bits"].as_array()?.iter().zip(json["bits_prop"].as_array()?).take(8).map(part).collect();
    format!("{} s{}", parts.join("/"), json["scale_bits"]).try_into().ok()
}
