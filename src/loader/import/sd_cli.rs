//! A line that starts stable-diffusion.cpp.

use super::{ImportedCommand, NamedModel, loaded};
use crate::loader::flags::Words;
use crate::loader::shell::ShellLine;
use crate::loader::{Engine, FlagError, Loader, parse_flags};

/// `sd` is the name of early builds.
pub const PROGRAMS: [&str; 3] = ["sd-cli", "sd-server", "sd"];
const OWN_FLAGS: [&str; 3] = ["--diffusion-model", "--diffusion-fa", "--vae"];

pub fn is_its_line(line: &ShellLine) -> bool {
    match &line.program {
        Some(program) => PROGRAMS.contains(&program.as_str()),
        None => line.words.iter().any(|word| OWN_FLAGS.contains(&word.as_str())),
    }
}

pub fn import(line: &ShellLine) -> Result<ImportedCommand, FlagError> {
    let loader = Loader::of(Engine::SdCpp);
    let mut parsed = parse_flags(loader, &line.words)?;
    parsed.warnings.retain(|warning| warning.code != "model-flag-ignored");
    let (mut words, mut whole, mut alone) = (Words::new(&line.words)?, None, None);
    while let Some(flag) = words.flag() {
        let value = words.values(&flag, loader.value_count(&flag).unwrap_or(0))?.pop();
        match flag.as_str() {
            "-m" | "--model" => whole = value,
            "--diffusion-model" => alone = value,
            _ => {}
        }
    }
    let mut companions = loaded(parsed.companions, false);
    companions.iter_mut().for_each(|companion| companion.source = line.outer_path(&companion.source));
    let model = alone.or(whole).map(|path| NamedModel::File(line.outer_path(&path)));
    Ok(ImportedCommand { model, settings: parsed.settings, companions, notes: parsed.warnings })
}
