//! The models that willfit knows without a file or a network. `resources/catalogue.ron` lists them.

mod pick;
mod words;

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

pub use pick::Pick;
pub(super) use words::hint;
pub use words::search;

use super::Source;
use crate::resource::resource;

pub const USES_NOTE: &str = "The uses are model-labelled, and are no measure of how well a model does.";
/// Each outline that an entry names, by its path in the repository.
const OUTLINES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/outlines.rs"));
const USUAL_QUANT: &str = "Q4_K_M";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, clap::ValueEnum)]
#[serde(rename_all(serialize = "lowercase"))]
pub enum Use {
    #[default]
    Chat,
    Code,
    Vision,
    Embedding,
    Image,
}

/// The opening comment of `resources/catalogue.ron` explains each field.
#[derive(Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    pub name: String,
    pub uses: Vec<Use>,
    pub released: String,
    pub licence: String,
    pub parameters: u64,
    pub repository: Option<String>,
    pub ollama: Option<String>,
    pub quants: Vec<String>,
    pub shapes_from: String,
    outline: String,
    context: Option<u64>,
    projector: Option<String>,
}

pub fn entries() -> &'static [Entry] {
    static ENTRIES: LazyLock<Vec<Entry>> = LazyLock::new(|| resource!("catalogue"));
    &ENTRIES
}

impl Use {
    pub const ALL: [Self; 5] = [Self::Chat, Self::Code, Self::Vision, Self::Embedding, Self::Image];

    pub fn label(self) -> &'static str {
        match self {
            Self::Chat => "Chat",
            Self::Code => "Code",
            Self::Vision => "Vision",
            Self::Embedding => "Embedding",
            Self::Image => "Images",
        }
    }

    /// Only these have a speed in tokens per second.
    pub fn writes_text(self) -> bool {
        matches!(self, Self::Chat | Self::Code | Self::Vision)
    }
}

impl Entry {
    /// Its name in an address.
    pub fn id(&self) -> String {
        self.name.to_lowercase().replace(' ', "-")
    }

    /// At its usual quant.
    pub fn source(&'static self) -> Source {
        Source::Catalogue(self.pick(self.usual_quant()))
    }

    pub fn writes_text(&self) -> bool {
        self.uses.iter().any(|usage| usage.writes_text())
    }

    /// Counted from the start of our era, so that two can be subtracted.
    pub fn release_month(&self) -> u32 {
        let number = |text: &str| text.parse::<u32>().unwrap_or(0);
        self.released.split_once('-').map_or(0, |(year, month)| number(year) * 12 + number(month))
    }

    fn usual_quant(&self) -> &str {
        self.quants.iter().find(|quant| *quant == USUAL_QUANT).unwrap_or(&self.quants[0])
    }
}

fn outline(path: &str) -> &'static str {
    OUTLINES.iter().find(|(known, _)| *known == path).expect("build.rs includes every outline that is named").1
}
