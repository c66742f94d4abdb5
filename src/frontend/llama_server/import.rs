//! A line that starts llama.cpp's server or its chat, or only holds their flags.

use super::build::Build;
use super::rewrite::Rewritten;
use super::{LlamaServer, companions, fit_flags, variables};
use crate::estimate::CompanionRole;
use crate::frontend::import::loaded_companions;
use crate::frontend::{FlagError, FrontEnd, ImportedCommand, NamedCompanion, NamedModel};
use crate::settings::{Loader, SettingId, key};
use crate::shell::ShellLine;
use crate::warning::{Warning, WarningCode};

/// `server` and `main` are the names of early builds.
pub const PROGRAMS: [&str; 7] =
    ["llama-server", "llama serve", "llama cli", "server", "llama-cli", "llama-completion", "main"];

/// `None` for a container that is not llama.cpp's.
pub fn import(mut line: ShellLine) -> Result<Option<ImportedCommand>, FlagError> {
    let loader = Loader::llama_cpp();
    let Some(is_chat) = take_program(&mut line) else { return Ok(None) };
    // The runtime reads its variables first, so that flags win.
    let (mut words, mut notes) = variables::to_flags(loader, &line);
    words.extend(line.words.iter().cloned());
    let rewritten = Rewritten::new(loader, &words, &line.unexpanded)?;
    let mut parsed = LlamaServer.parse(loader, &rewritten.flags)?;
    notes.extend(rewritten.notes.iter().cloned().chain(parsed.warnings));
    if let Some(build) = Build::of_command(&words) {
        parsed.settings.set_text(key::LLAMA_BUILD, build.name());
        let message = format!(
            "The flags are those of an older llama.cpp, so the build is now set to \"{}\". Change it under Advanced.",
            build.name()
        );
        notes.push(Warning::new(WarningCode::FlagTranslated, message));
    }
    if is_chat && !parsed.settings.is_set(key::SLOTS) {
        parsed.settings.set_count(key::SLOTS, 1);
        notes.push(Warning::new(
            WarningCode::OneSlot,
            "llama-cli has one slot where the server has four, so -np 1 was added.",
        ));
    }
    // The server fits by default, which changes nothing where both of these are given.
    let leaves_room = [SettingId::Context, SettingId::GpuLayers].into_iter().any(|id| !parsed.settings.is_set(id));
    if parsed.settings.is_set(key::FIT) && !LlamaServer.fits_by_itself(&parsed.settings) {
        // Every exported command says so, and it is willfit's default.
        parsed.settings.unset(key::FIT);
    } else if leaves_room && !parsed.settings.is_set(key::FIT) && Build::of(&parsed.settings).has_fit() {
        parsed.settings.set_text(key::FIT, "on");
        fit_flags::hold_what_fit_may_not_change(&mut parsed.settings, &rewritten.flags)?;
    }
    notes.extend(companions::projector_stays_note(&parsed.companions).filter(|_| rewritten.refuses_projector));
    let companions = loaded_companions(parsed.companions, &line);
    let model = named_model(&rewritten, &line, &companions);
    Ok(Some(ImportedCommand { model, settings: parsed.settings, companions, notes }))
}

/// Whether the program is a chat in the terminal. `None` for a container that is not llama.cpp's.
fn take_program(line: &mut ShellLine) -> Option<bool> {
    let (None, Some(image)) = (&line.program, &line.image) else {
        return Some(line.program.as_deref().is_some_and(|program| !program.contains("serve")));
    };
    let tag = image.rsplit_once(':').map_or("", |(_, tag)| tag);
    // The full image takes the name of its tool first.
    match line.words.first().map(String::as_str) {
        Some("--server" | "-s" | "--run" | "-r") if tag.starts_with("full") => {
            Some(line.words.remove(0).contains("-r"))
        }
        _ => image.to_lowercase().contains("llama").then(|| tag.starts_with("light")),
    }
}

/// Beside a repository or a link, `-m` only says where the download is kept.
fn named_model(rewritten: &Rewritten, line: &ShellLine, companions: &[NamedCompanion]) -> Option<NamedModel> {
    let names_projector = companions.iter().any(|companion| companion.role == CompanionRole::Projector);
    let on_hub = rewritten.repository.clone().map(|repository| NamedModel::Hub {
        repository,
        file: rewritten.repository_file.clone(),
        with_projector: !rewritten.refuses_projector && !names_projector,
    });
    let file = rewritten.file.as_ref().map(|path| NamedModel::File(line.outer_path(path)));
    on_hub.or(rewritten.link.clone().map(NamedModel::Link)).or(file)
}
