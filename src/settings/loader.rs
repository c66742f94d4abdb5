//! The loaders, put together from their rows in `resources/`.

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::sync::{LazyLock, OnceLock};

use serde::Deserialize;

use super::{Export, Group, Kind, Setting, SettingId};
use crate::model::LLAMA_CPP;
use crate::model::checkpoint::Method;
use crate::resource::{read, resource};
use crate::text::unwrapped;

/// The name and JSON of each file in `resources/settings`.
const TABLES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/tables.rs"));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Loader {
    pub name: String,
    #[serde(default)]
    aliases: Vec<String>,
    #[serde(rename = "table")]
    table_name: String,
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
    own_samplers: HashMap<SettingId, OwnSampler>,
    /// Read when it is first needed, so that a command pays for one loader only.
    #[serde(skip)]
    table: OnceLock<Table>,
}

#[derive(Clone, Debug, Default, Deserialize)]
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
    first_in_menu: Vec<String>,
    menu_groups: BTreeMap<String, String>,
    sampler_sets: BTreeMap<String, Vec<String>>,
    loaders: Vec<Loader>,
}

static RESOURCE: LazyLock<Resource> = LazyLock::new(|| {
    let mut resource: Resource = resource!("loaders");
    resource.loaders.iter_mut().for_each(|loader| loader.runtime = loader.runtime.replace("{llama.cpp}", LLAMA_CPP));
    resource
});

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("there is no loader \"{0}\"; choose one of {names}", names = Loader::names().join(", "))]
pub struct UnknownLoader(String);

impl Loader {
    pub fn all() -> &'static [Self] {
        &RESOURCE.loaders
    }

    pub fn in_menu_order() -> Vec<&'static Self> {
        let place = |loader: &Self| RESOURCE.first_in_menu.iter().position(|name| *name == loader.name);
        let mut loaders: Vec<_> = Self::all().iter().collect();
        loaders.sort_by_key(|it| (it.menu_group(), place(it).unwrap_or(usize::MAX), it.dropped.is_some()));
        loaders
    }

    /// The program that offers it among other loaders.
    pub fn menu_group(&self) -> Option<&'static str> {
        RESOURCE.menu_groups.get(&self.table_name).map(String::as_str)
    }

    /// The default.
    pub fn llama_cpp() -> &'static Self {
        Self::all().iter().find(|loader| loader.name == "llama.cpp").expect("build.rs has seen it")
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
        &shared_table("samplers").settings
    }

    /// Whether or not any one loader has that sampler.
    pub fn sampler_row(id: SettingId) -> Option<&'static Setting> {
        Self::every_sampler().iter().find(|row| row.id == id)
    }

    /// Loaders of one table are started through one program.
    pub fn table_name(&self) -> &str {
        &self.table_name
    }

    pub fn table(&self) -> &Table {
        self.table.get_or_init(|| {
            let mut table = shared_table(&self.table_name).clone();
            if !self.setting_names.is_empty() {
                table.settings = self.setting_names.iter().map(|name| self.picked_row(name, &table)).collect();
            }
            let in_set = |name: &String| RESOURCE.sampler_sets.get(name).cloned().unwrap_or_else(|| vec![name.clone()]);
            let names: Vec<String> = self.sampler_names.iter().flat_map(in_set).collect();
            let samplers = Self::every_sampler().iter().filter(|row| names.iter().any(|name| name == row.id.as_str()));
            table.settings.extend(samplers.map(|row| self.sampler(row)));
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

    pub fn setting(&self, id: impl Into<SettingId>) -> Option<&Setting> {
        let id = id.into();
        self.settings().iter().find(|setting| setting.id == id)
    }

    /// The row that answers to a flag or to its opposite.
    pub fn setting_of(&self, flag: &str) -> Option<&Setting> {
        self.settings().iter().find(|row| row.switch_value_of(flag).is_some())
    }

    fn names() -> Vec<&'static str> {
        Self::all().iter().map(|loader| loader.name.as_str()).collect()
    }

    fn picked_row(&self, name: &str, table: &Table) -> Setting {
        let (name, variant) = name.split_once(':').map_or((name, None), |(name, it)| (name, Some(it)));
        let row = table.settings.iter().find(|row| row.name() == name && row.variant.as_deref() == variant);
        let mut row = row.expect("loaders.ron names rows of the loader's table").clone();
        if let (Kind::Choice { options, .. }, SettingId::ModelType) = (&mut row.kind, row.id) {
            options.clone_from(&self.model_types);
        }
        row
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

impl fmt::Debug for Loader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

impl PartialEq for Loader {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

fn shared_table(name: &str) -> &'static Table {
    static READ: [OnceLock<Table>; TABLES.len()] = [const { OnceLock::new() }; TABLES.len()];
    let index = TABLES.iter().position(|(file, _)| *file == name).expect("loaders.ron names tables that exist");
    READ[index].get_or_init(|| read(name, TABLES[index].1))
}
