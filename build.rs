//! Makes a typed key of each row in `resources/settings`, so that a wrong id or type does not compile.
//! It also hands the code the pinned llama.cpp release, which `resources/loaders.ron` states, the outlines that the
//! catalogue names, and every table as JSON.

use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use heck::{ToShoutySnakeCase, ToUpperCamelCase};
use serde::Deserialize;
use serde_json::Value;

const RESOURCES: &str = "resources";
const DEVICES: &str = "devices.ron";
const TABLES: &str = "resources/settings";
const LOADERS: &str = "resources/loaders.ron";
const CATALOGUE: &str = "resources/catalogue.ron";

/// RON keeps the names of variants only for an untagged enum.
#[derive(Deserialize)]
#[serde(untagged)]
enum Any {
    Value(Value),
}

#[derive(Deserialize)]
struct Entry {
    outline: String,
    projector: Option<String>,
}

#[derive(Deserialize)]
struct Loaders {
    loaders: Vec<Loader>,
}

#[derive(Deserialize)]
struct Loader {
    name: String,
    runtime: String,
}

#[derive(Deserialize)]
struct Table {
    settings: Vec<Row>,
}

#[derive(Deserialize)]
struct Row {
    id: String,
    kind: Kind,
}

/// The kinds of `settings::Kind`, without their fields.
#[derive(Deserialize)]
enum Kind {
    Count {},
    Decimal {},
    Number {},
    Switch {},
    Shorthand {},
    Choice {},
    Text {},
    List {},
    Prose,
    Sizes {},
    Place {},
    Resolution,
    Caption,
}

impl Kind {
    /// `None` for a row that holds no value.
    fn key_type(&self) -> Option<&'static str> {
        match self {
            Self::Count {} => Some("Count"),
            Self::Decimal {} | Self::Number {} => Some("Decimal"),
            Self::Switch {} | Self::Shorthand {} => Some("Switch"),
            Self::Choice {} | Self::Text {} | Self::List {} | Self::Prose => Some("Text"),
            Self::Sizes {} => Some("Sizes"),
            Self::Place {} | Self::Resolution | Self::Caption => None,
        }
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={RESOURCES}");
    println!("cargo::rerun-if-changed={DEVICES}");
    // Shortcuts and file associations show the icon that is within the program.
    #[cfg(feature = "windows-launcher")]
    if env::var("CARGO_CFG_TARGET_OS")? == "windows" {
        winresource::WindowsResource::new().set_icon("assets/icon.ico").compile()?;
    }
    let Loaders { loaders } = ron::from_str(&fs::read_to_string(LOADERS)?)?;
    let llama_cpp = loaders.iter().find(|loader| loader.name == "llama.cpp").ok_or("no loader is named llama.cpp")?;
    println!("cargo::rustc-env=LLAMA_CPP_RELEASE={}", llama_cpp.runtime);

    let paths = tables_in(TABLES)?;
    let mut types = BTreeMap::new();
    for path in &paths {
        let table: Table =
            ron::from_str(&fs::read_to_string(path)?).map_err(|error| format!("{}:{error}", path.display()))?;
        for Row { id, kind } in table.settings {
            // An id whose rows differ in type gets no key, so that no code can read it as either.
            types.entry(id).or_insert(kind.key_type()).take_if(|earlier| Some(*earlier) != kind.key_type());
        }
    }
    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("setting_ids.rs"), ids(&types)?)?;
    fs::write(out.join("keys.rs"), keys(&types)?)?;
    fs::write(out.join("outlines.rs"), outlines()?)?;
    for path in tables_in(RESOURCES)?.into_iter().chain([DEVICES.into()]) {
        write_as_json(&path, &out)?;
    }
    fs::create_dir_all(out.join("settings"))?;
    let tables = paths.iter().map(|path| write_as_json(path, &out.join("settings"))).collect::<Result<Vec<_>, _>>()?;
    Ok(fs::write(out.join("tables.rs"), included(tables.into_iter())?)?)
}

fn tables_in(folder: &str) -> std::io::Result<Vec<PathBuf>> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<PathBuf>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "ron"));
    paths.sort();
    Ok(paths)
}

/// Returns the table's name, and the file that was written.
fn write_as_json(path: &Path, folder: &Path) -> Result<(String, PathBuf), Box<dyn Error>> {
    let Any::Value(mut table) =
        ron::from_str(&fs::read_to_string(path)?).map_err(|error| format!("{}:{error}", path.display()))?;
    fill_empty_structs(&mut table);
    let name = path.file_stem().unwrap_or_default().display().to_string();
    let file = folder.join(format!("{name}.json"));
    fs::write(&file, table.to_string())?;
    Ok((name, file))
}

/// `()` comes out as null, but the tables mean by it a struct whose fields all have their defaults.
fn fill_empty_structs(value: &mut Value) {
    match value {
        Value::Null => *value = Value::Object(serde_json::Map::new()),
        Value::Array(items) => items.iter_mut().for_each(fill_empty_structs),
        Value::Object(members) => members.values_mut().for_each(fill_empty_structs),
        _ => {}
    }
}

fn outlines() -> Result<String, Box<dyn Error>> {
    let entries: Vec<Entry> =
        ron::from_str(&fs::read_to_string(CATALOGUE)?).map_err(|error| format!("{CATALOGUE}:{error}"))?;
    let paths: BTreeSet<_> = entries.into_iter().flat_map(|it| [Some(it.outline), it.projector]).flatten().collect();
    included(paths.into_iter().map(|path| (path.clone(), path.into())))
}

fn ids(types: &BTreeMap<String, Option<&str>>) -> Result<String, std::fmt::Error> {
    let mut code = "setting_ids! {\n".to_owned();
    for id in types.keys() {
        writeln!(code, "    {} = {id:?},", id.to_upper_camel_case())?;
    }
    Ok(code + "}\n")
}

fn keys(types: &BTreeMap<String, Option<&str>>) -> Result<String, std::fmt::Error> {
    let mut code = String::new();
    for (id, kind) in types.iter().filter_map(|(id, kind)| Some((id, (*kind)?))) {
        let (name, variant) = (id.to_shouty_snake_case(), id.to_upper_camel_case());
        writeln!(code, "pub const {name}: Key<{kind}> = Key::new(SettingId::{variant});")?;
    }
    Ok(code)
}

/// Each file's name and text.
fn included(files: impl Iterator<Item = (String, PathBuf)>) -> Result<String, Box<dyn Error>> {
    let mut code = "&[\n".to_owned();
    for (name, path) in files {
        let file = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join(path);
        writeln!(code, "    ({name:?}, include_str!({file:?})),")?;
    }
    Ok(code + "]\n")
}
