//! The flags that name files to load beside the model.

use crate::estimate::{Companion, CompanionRole};
use crate::frontend::{FlagError, NamedCompanion};
use crate::model::LLAMA_CPP;
use crate::warning::{Warning, WarningCode};

pub const NO_PROJECTOR: [&str; 2] = ["--no-mmproj", "--no-mmproj-auto"];

/// Of a role's flags, the first is the one exported. One that ends in `-scaled` has a scale after each file.
const FLAGS: [(CompanionRole, &[&str]); 4] = [
    (CompanionRole::Projector, &["--mmproj", "-mm", "-mmu", "--mmproj-url"]),
    (
        CompanionRole::Draft,
        &["-md", "--model-draft", "--spec-draft-model", "-hfd", "-hfrd", "--hf-repo-draft", "--spec-draft-hf"],
    ),
    (CompanionRole::Adapter, &["--lora", "--lora-scaled"]),
    (CompanionRole::ControlVector, &["--control-vector", "--control-vector-scaled"]),
];

pub fn role_of_flag(flag: &str) -> Option<CompanionRole> {
    FLAGS.iter().find(|(_, flags)| flags.contains(&flag)).map(|&(role, _)| role)
}

pub fn parse(flag: &str, value: &str) -> Result<Vec<NamedCompanion>, FlagError> {
    let Some(role) = role_of_flag(flag) else { return Ok(Vec::new()) };
    let named = |item: &str| {
        let file = NamedCompanion { role, flag: flag_of(role), source: item.to_owned(), scale: None };
        if !flag.ends_with("-scaled") {
            return Some(file);
        }
        let (source, scale) = item.rsplit_once(':')?;
        let scale = scale.trim().parse().ok().filter(|scale: &f64| scale.is_finite())?;
        Some(NamedCompanion { source: source.to_owned(), scale: Some(scale), ..file })
    };
    let listed = || {
        // A line break is part of a name here.
        let mut rows = csv::ReaderBuilder::new()
            .has_headers(false)
            .terminator(csv::Terminator::Any(0))
            .from_reader(value.as_bytes());
        rows.records().next()?.ok()?.iter().map(named).collect()
    };
    let files = if role.may_repeat() { listed() } else { named(value).map(|file| vec![file]) };
    files.ok_or_else(|| FlagError::Scale(flag.to_owned()))
}

pub fn to_args(companion: &Companion) -> [String; 2] {
    fetching_args(companion).unwrap_or_else(|| {
        let (flag, path) = (flag_of(companion.role), companion.model.path());
        let (flag, value) = match companion.scale {
            Some(scale) => (format!("{flag}-scaled"), format!("{path}:{scale}")),
            None => (flag.to_owned(), path),
        };
        // The runtime reads those that may repeat as comma-separated values.
        let needs_quotes = companion.role.may_repeat() && value.contains([',', '"']);
        [flag, if needs_quotes { format!("\"{}\"", value.replace('"', "\"\"")) } else { value }]
    })
}

pub fn download_warning(companion: &Companion) -> Option<Warning> {
    companion.model.origin.as_ref().filter(|_| fetching_args(companion).is_none()).map(|it| it.download_warning())
}

/// `--lora-scaled` in `common/arg.cpp` splits at every colon, even a drive's.
pub fn colon_warning(companion: &Companion) -> Option<Warning> {
    let path = companion.scale.map(|_| companion.model.path()).filter(|path| path.contains(':'))?;
    let message = format!(
        "{LLAMA_CPP} refuses a colon in the path of a scaled file. Give {path} without its drive, as a relative path."
    );
    Some(Warning::new(WarningCode::RuntimeRefuses, message))
}

/// For `--no-mmproj`, which only keeps `-hf` from fetching a projector.
pub fn projector_stays_note(named: &[NamedCompanion]) -> Option<Warning> {
    let message = format!(
        "{LLAMA_CPP} loads the projector that --mmproj names even beside --no-mmproj, so it is counted. Leave out --mmproj to do without it."
    );
    named.iter().any(|it| it.role == CompanionRole::Projector).then(|| Warning::new(WarningCode::FlagIgnored, message))
}

/// The flag that has the runtime fetch the file, where there is one.
fn fetching_args(companion: &Companion) -> Option<[String; 2]> {
    let origin = companion.model.origin.as_ref()?;
    match companion.role {
        CompanionRole::Projector => Some(["--mmproj-url".to_owned(), origin.link.clone()]),
        CompanionRole::Draft => Some(["-hfd".to_owned(), origin.tagged()?]),
        CompanionRole::Adapter | CompanionRole::ControlVector | CompanionRole::Part(_) => None,
    }
}

fn flag_of(role: CompanionRole) -> &'static str {
    FLAGS.iter().find(|(own, _)| *own == role).map_or("", |(_, flags)| flags[0])
}
