//! The rows of a loader's table in `resources/`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

#[derive(Debug, Deserialize)]
pub struct Loader {
    pub name: String,
    /// The version of the runtime whose rules the estimate follows.
    pub version: String,
    pub program: String,
    pub settings: Vec<Setting>,
    pub retired: BTreeMap<String, String>,
    /// Flags that the program does not take and that nothing replaces, indexed like `passed_through`.
    pub refused: Vec<Vec<String>>,
    /// Those of flags that are not settings: the flag and, for a switch, its opposite.
    pub variables: BTreeMap<String, Vec<String>>,
    /// Indexed by the number of values that a flag takes.
    pub passed_through: Vec<Vec<String>>,
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Setting {
    pub id: String,
    pub label: String,
    pub group: Group,
    pub needs: Option<Needs>,
    /// The first is the one exported.
    pub flags: Vec<String>,
    /// The environment variable that stands for the flag.
    pub variable: Option<String>,
    pub kind: Kind,
    /// What it does and what it costs.
    pub help: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum Group {
    Everyday,
    Advanced,
    Companions,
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
}

#[derive(Debug, PartialEq, Deserialize)]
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
}

impl Loader {
    pub fn llama_cpp() -> &'static Self {
        static LOADER: LazyLock<Loader> = LazyLock::new(|| {
            ron::from_str(include_str!("../../resources/llama_cpp.ron")).expect("llama_cpp.ron is valid")
        });
        &LOADER
    }

    /// # Panics
    /// Ids are written in the source, so an unknown one is a bug.
    pub fn setting(&self, id: &str) -> &Setting {
        self.settings.iter().find(|setting| setting.id == id).unwrap_or_else(|| panic!("no setting is called {id}"))
    }
}
