//! The rows of a loader's table in `resources/`.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::Module;

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Setting {
    pub id: String,
    /// text-generation-webui's identifier, where that is not `id` or the row is llama.cpp's.
    pub name: Option<String>,
    /// Tells rows of one name apart.
    pub(super) variant: Option<String>,
    pub label: String,
    pub group: Group,
    pub needs: Option<Needs>,
    /// The first is the one exported.
    #[serde(default)]
    pub flags: Vec<String>,
    #[serde(default)]
    pub export: Export,
    /// The environment variable that stands for the flag.
    pub variable: Option<String>,
    /// The day on which the flag was removed.
    pub until: Option<String>,
    /// A sampler that a preset holds only if it is set.
    #[serde(default)]
    pub is_outside_presets: bool,
    pub kind: Kind,
    /// The slider's least value, greatest value and step. A value that is typed may lie beyond.
    pub slider: Option<(f64, f64, f64)>,
    /// What it does and what it costs.
    pub help: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub enum Export {
    #[default]
    Flag,
    /// The flag, and then each item as a word of its own.
    Spread,
    Never,
    /// As llama.cpp's RoPE base.
    RopeBase,
    /// As llama.cpp's logit biases.
    Bans,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum Group {
    Everyday,
    Advanced,
    Companions,
    NoMemory,
    Samplers,
}

/// What must be there for a setting to mean anything.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum Needs {
    Gpu,
    SeveralGpus,
    Experts,
    Window,
    SetSlots,
    Projector,
    Draft,
    DynamicTemperature,
    Video,
    Convolutions,
    ControlNet,
    Upscaler,
    Tiling,
    Hires,
    /// It is shown only once a command has set it.
    Given,
    /// Likewise, and it changes memory in a way that is not estimated.
    Uncounted,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub enum Kind {
    Count {
        min: i64,
        max: i64,
        default: Option<i64>,
        /// Spellings that leave the value to the runtime.
        #[serde(default)]
        unset: Vec<String>,
    },
    Decimal {
        example: String,
    },
    Choice {
        options: Vec<String>,
        default: Option<String>,
        #[serde(default)]
        synonyms: BTreeMap<String, String>,
        #[serde(default)]
        unset: Vec<String>,
        /// A pattern for values that the menu does not list.
        also: Option<String>,
    },
    Switch {
        default: bool,
        #[serde(default)]
        off_flags: Vec<String>,
    },
    Text {
        example: String,
    },
    /// Comma-separated, and its flag may be repeated.
    List {
        example: String,
    },
    /// Any number: the runtimes take more than their sliders offer.
    Number {
        default: f64,
        /// What a preset means by leaving it out, where that is not the default.
        neutral: Option<f64>,
        #[serde(default)]
        is_whole: bool,
    },
    /// Text that is kept exactly.
    Prose,
    /// Amounts of memory, in GiB unless they have a unit.
    Sizes {
        per: SizesOf,
    },
    /// A switch that moves another setting from the first value of a pair to the second.
    Shorthand {
        of: String,
        pairs: Vec<(String, String)>,
    },
    /// A menu of devices for one module, within the list of another setting.
    Place {
        of: String,
        module: Module,
    },
    /// A slider that moves the width and the height together.
    Resolution,
    /// Its help is all there is.
    Caption,
}

/// What gets a control of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum SizesOf {
    Gpu,
    Host,
    List,
}

impl Setting {
    pub fn name(&self) -> &str {
        self.name.as_ref().unwrap_or(&self.id)
    }

    /// For messages: its flag, or else its name.
    pub fn flag(&self) -> &str {
        self.flags.first().map_or(self.name(), String::as_str)
    }

    /// Whether a value of it reaches the command.
    pub fn is_exported(&self) -> bool {
        match self.export {
            Export::Flag | Export::Spread => !self.flags.is_empty(),
            export => export != Export::Never,
        }
    }
}
