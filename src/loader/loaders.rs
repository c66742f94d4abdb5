//! The loaders, put together from their rows in `resources/`.

use std::collections::BTreeMap;
use std::sync::{LazyLock, OnceLock};

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::{Export, Group, Kind, Setting};
use crate::model::checkpoint::Method;
use crate::text::unwrapped;

const WEBUI_PROGRAM: [&str; 2] = ["python", "server.py"];

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Loader {
    pub name: String,
    #[serde(default)]
    aliases: Vec<String>,
    pub engine: Engine,
    pub opens: Vec<Method>,
    /// The day on which text-generation-webui removed it.
    pub dropped: Option<String>,
    #[serde(default)]
    pub model_types: Vec<String>,
    runtime: String,
    #[serde(default, rename = "settings")]
    setting_names: Vec<String>,
    #[serde(rename = "samplers")]
    sampler_names: Vec<String>,
    #[serde(default)]
    own_samplers: BTreeMap<String, OwnSampler>,
    /// Read when it is first needed, so that a command pays for one loader only.
    #[serde(skip)]
    table: OnceLock<Table>,
}

/// Whose rules the estimate follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum Engine {
    LlamaCpp,
    LlamaCppPython,
    Transformers,
    AutoGptq,
    AutoAwq,
    GptqForLlama,
    Quip,
    Hqq,
    ExLlamaV2,
    ExLlamaV3,
    SdCpp,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Table {
    pub program: Vec<String>,
    /// Its samplers come last.
    pub settings: Vec<Setting>,
    pub retired: BTreeMap<String, String>,
    /// Flags that the program does not take and that nothing replaces, indexed like `passed_through`.
    pub refused: Vec<Vec<String>>,
    /// Those of flags that are not settings: the flag and, for a switch, its opposite.
    pub variables: BTreeMap<String, Vec<String>>,
    /// Indexed by the number of values that a flag takes.
    pub passed_through: Vec<Vec<String>>,
}

/// Where one loader's sampler differs from the row.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct OwnSampler {
    flags: Option<Vec<String>>,
    export: Export,
    default: Option<f64>,
    variable: Option<String>,
}

#[derive(Deserialize)]
struct Resource {
    sampler_sets: BTreeMap<String, Vec<String>>,
    loaders: Vec<Loader>,
    passed_through: Vec<Vec<String>>,
}

static RESOURCE: LazyLock<Resource> = LazyLock::new(|| resource(include_str!("../../resources/loaders.ron")));
static WEBUI: LazyLock<Vec<Setting>> = LazyLock::new(|| resource(include_str!("../../resources/webui.ron")));
static SAMPLERS: LazyLock<Vec<Setting>> = LazyLock::new(|| resource(include_str!("../../resources/samplers.ron")));

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("there is no loader \"{0}\"; choose one of {names}", names = Loader::names().join(", "))]
pub struct UnknownLoader(String);

impl Loader {
    pub fn all() -> &'static [Self] {
        &RESOURCE.loaders
    }

    pub fn llama_cpp() -> &'static Self {
        Self::of(Engine::LlamaCpp)
    }

    pub fn of(engine: Engine) -> &'static Self {
        Self::all().iter().find(|loader| loader.engine == engine).expect("each engine has a loader")
    }

    /// Only letters and digits count, in any case.
    pub fn named(name: &str) -> Result<&'static Self, UnknownLoader> {
        let plain = |name: &str| name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
        let is_named = |loader: &&Self| loader.aliases.iter().chain([&loader.name]).any(|it| plain(it) == plain(name));
        Self::all().iter().find(is_named).ok_or_else(|| UnknownLoader(unwrapped(name).to_owned()))
    }

    /// The first that opens such a model, of those that are still kept if there is one.
    pub fn for_method(method: Method) -> &'static Self {
        let able = Self::all().iter().filter(|loader| loader.opens.contains(&method));
        able.min_by_key(|loader| loader.dropped.is_some()).unwrap_or(Self::llama_cpp())
    }

    /// Of all loaders together.
    pub fn every_sampler() -> &'static [Setting] {
        &SAMPLERS
    }

    pub fn is_webui(&self) -> bool {
        !self.setting_names.is_empty()
    }

    pub fn is_for_images(&self) -> bool {
        self.engine == Engine::SdCpp
    }

    pub fn table(&self) -> &Table {
        self.table.get_or_init(|| {
            let mut table = match self.engine {
                Engine::LlamaCpp => resource(include_str!("../../resources/llama_cpp.ron")),
                Engine::SdCpp => resource(include_str!("../../resources/sd_cpp.ron")),
                _ => self.webui_table(),
            };
            let in_set = |name: &String| RESOURCE.sampler_sets.get(name).cloned().unwrap_or_else(|| vec![name.clone()]);
            let names: Vec<String> = self.sampler_names.iter().flat_map(in_set).collect();
            table.settings.extend(SAMPLERS.iter().filter(|row| names.contains(&row.id)).map(|row| self.sampler(row)));
            table
        })
    }

    /// The runtime and version whose rules the estimate follows.
    pub fn runtime(&self) -> &str {
        &self.runtime
    }

    pub fn settings(&self) -> &[Setting] {
        &self.table().settings
    }

    pub fn samplers(&self) -> impl Iterator<Item = &Setting> {
        self.settings().iter().filter(|setting| setting.group == Group::Samplers)
    }

    pub fn setting(&self, id: &str) -> Option<&Setting> {
        self.settings().iter().find(|setting| setting.id == id)
    }

    fn names() -> Vec<&'static str> {
        Self::all().iter().map(|loader| loader.name.as_str()).collect()
    }

    fn webui_table(&self) -> Table {
        let row = |name: &String| {
            let (name, variant) = name.split_once(':').map_or((name.as_str(), None), |(name, it)| (name, Some(it)));
            let row = WEBUI.iter().find(|row| row.name() == name && row.variant.as_deref() == variant);
            let mut row = row.expect("loaders.ron names rows of webui.ron").clone();
            if let (Kind::Choice { options, .. }, "model_type") = (&mut row.kind, name) {
                options.clone_from(&self.model_types);
            }
            row
        };
        Table {
            program: WEBUI_PROGRAM.map(str::to_owned).to_vec(),
            settings: self.setting_names.iter().map(row).collect(),
            passed_through: RESOURCE.passed_through.clone(),
            ..Table::default()
        }
    }

    fn sampler(&self, row: &Setting) -> Setting {
        let mut sampler = row.clone();
        // Samplers got flags after the last of these loaders went.
        if self.dropped.is_some() {
            sampler.export = Export::Never;
        }
        let Some(own) = self.own_samplers.get(&row.id) else { return sampler };
        if let Some(flags) = &own.flags {
            (sampler.flags, sampler.export, sampler.variable) = (flags.clone(), own.export, own.variable.clone());
        }
        match (&mut sampler.kind, own.default) {
            (Kind::Number { default, neutral, .. }, Some(own)) => {
                (*neutral, *default) = (neutral.or(Some(*default)), own)
            }
            (Kind::Switch { off_flags, .. }, _) => off_flags.clear(),
            _ => {}
        }
        sampler
    }
}

impl PartialEq for Loader {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

fn resource<T: DeserializeOwned>(text: &str) -> T {
    ron::from_str(text).expect("the loaders' resources are valid")
}
