//! The rows of a loader's table in `resources/`.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{Module, SettingId, SettingValue};

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Setting {
    pub id: SettingId,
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
    /// What the flag means with no value after it.
    pub bare: Option<String>,
    /// The environment variable that stands for the flag.
    pub variable: Option<String>,
    /// The day on which the flag was removed.
    pub until: Option<String>,
    /// A sampler that a preset holds only if it is set.
    #[serde(default)]
    pub is_outside_presets: bool,
    /// The setting that it is another way to set. The window shows it only while it has a value.
    pub twin_of: Option<SettingId>,
    /// The usual values of a list, which the window offers in place of a box.
    #[serde(default)]
    pub menu: Vec<String>,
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
    /// It has no control and is in no list, but is stored like the others.
    Hidden,
}

/// What must be there for a setting to mean anything.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum Needs {
    Gpu,
    SeveralGpus,
    Experts,
    Window,
    SetSlots,
    RuntimeFit,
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
        of: SettingId,
        pairs: Vec<(String, String)>,
    },
    /// A menu of devices for one module, within the list of another setting.
    Place {
        of: SettingId,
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

impl Kind {
    pub fn default_value(&self) -> Option<SettingValue> {
        match self {
            Self::Count { default, .. } => default.map(SettingValue::Count),
            Self::Number { default, .. } => Some(SettingValue::Decimal(*default)),
            Self::Switch { default, .. } => Some(SettingValue::Switch(*default)),
            Self::Choice { default, .. } => default.clone().map(SettingValue::Text),
            _ => None,
        }
    }
}

impl Setting {
    pub fn name(&self) -> &str {
        self.name.as_deref().unwrap_or(self.id.as_str())
    }

    /// For messages: its flag, or else its name.
    pub fn flag(&self) -> &str {
        self.flags.first().map_or(self.name(), String::as_str)
    }

    /// `true` for one of its flags, `false` for a switch's opposite one, and `None` for any other.
    pub fn switch_value_of(&self, flag: &str) -> Option<bool> {
        let off_flags = if let Kind::Switch { off_flags, .. } = &self.kind { &off_flags[..] } else { &[] };
        let is_among = |flags: &[String]| flags.iter().any(|known| is_same_flag(known, flag));
        if is_among(&self.flags) { Some(true) } else { is_among(off_flags).then_some(false) }
    }

    /// Whether a value of it reaches the command.
    pub fn is_exported(&self) -> bool {
        match self.export {
            Export::Flag | Export::Spread => !self.flags.is_empty(),
            export => export != Export::Never,
        }
    }
}

/// text-generation-webui mixes hyphens and underscores, and people mix them up.
fn is_same_flag(known: &str, flag: &str) -> bool {
    known.len() == flag.len() && known.bytes().zip(flag.bytes()).all(|(a, b)| a == b || (a, b) == (b'_', b'-'))
}
