//! The programs that people start. An engine allocates; a front end is how people ask it to.
//!
//! Each front end imports its own commands, lowers its settings to its engine's, and exports a [`Launch`]. Code outside
//! this folder asks the front end, and never tests which one it is.

mod choice;
mod dashes;
mod document;
mod flags;
mod import;
mod koboldcpp;
pub mod llama_server;
mod lm_studio;
mod lowering;
mod mlx;
mod nearest;
mod ollama;
pub mod runtime;
mod sd_cli;
mod vllm;
pub mod webui;

use std::borrow::Cow;

pub use choice::{default_loader, loader_for_flags, objection, own_loader};
pub use flags::{FlagError, NamedCompanion, ParsedFlags, loader_named_in};
pub use import::{ImportError, ImportedCommand, NamedModel, import_command, import_document, is_command};
use runtime::Runtime;

use crate::estimate::{self, Engine, Estimate, Refusal, Workload};
use crate::hardware::Machine;
use crate::model::Model;
use crate::settings::key::Count;
use crate::settings::{Key, Loader, SetBy, SettingId, Settings, key};
use crate::shell::{Argument, Launch, ShellLine};
use crate::text::printable;
use crate::warning::{Warning, WarningCode};

/// A pasted line is offered to them in this order. llama-server comes last, as it takes bare flags too.
static FRONT_ENDS: &[&dyn FrontEnd] = &[
    &vllm::Vllm,
    &webui::WebUi,
    &mlx::Mlx,
    &sd_cli::SdCli,
    &lm_studio::LmStudio,
    &koboldcpp::KoboldCpp,
    &ollama::Ollama,
    &llama_server::LlamaServer,
];

pub trait FrontEnd: Sync {
    /// The file in `resources/settings` whose loaders it serves.
    fn table(&self) -> &'static str;

    /// The names that start it in a pasted line, in the form of [`ShellLine::program`].
    fn programs(&self) -> &'static [&'static str];

    /// `None` for a line that is not this program's.
    fn import(&self, line: &ShellLine) -> Result<Option<ImportedCommand>, ImportError>;

    /// Whether `import` follows the line's variables, and says itself which it does not.
    fn reads_variables(&self) -> bool {
        false
    }

    /// `None` for text that is none of the program's files or logs, such as a Modelfile. It is asked before `import`.
    fn import_document(&self, _: &str) -> Option<Result<ImportedCommand, ImportError>> {
        None
    }

    /// Reads the program's own words, as they follow `--` on willfit's command line.
    fn parse(&self, loader: &'static Loader, args: &[String]) -> Result<ParsedFlags, FlagError>;

    /// What allocates under these settings.
    fn engine(&self, settings: &Settings) -> Engine;

    /// The engine's settings that the program's amount to.
    fn lower<'a>(&self, _: &Workload, settings: &'a Settings, _: &Machine) -> Result<Cow<'a, Settings>, Refusal> {
        Ok(Cow::Borrowed(settings))
    }

    /// Puts the engine's answer back into the program's terms. The settings are the program's own.
    fn restate(
        &self,
        answer: Result<Estimate, Refusal>,
        _: &Workload,
        _: &Settings,
        _: &Machine,
    ) -> Result<Estimate, Refusal> {
        answer
    }

    fn export(&self, workload: &Workload, settings: &Settings) -> Launch;

    /// What has to be done or known before the exported command runs.
    fn export_warnings(&self, _: &Workload, _: &Settings) -> Vec<Warning> {
        Vec::new()
    }

    /// The settings that the solver may set where the user has not.
    fn solvable(&self) -> &'static [SettingId];

    /// Whether the solver may set `id` beside these pins. Another setting may already say the same thing.
    fn may_solve(&self, id: SettingId, _: &Settings) -> bool {
        self.solvable().contains(&id)
    }

    /// Whether `loader` can open the model, or else why not, as whole sentences.
    fn check_model(&self, loader: &Loader, model: &Model, _: &Settings) -> Result<(), String> {
        choice::check_method(loader, model)
    }

    /// The setting that a number of tokens stands for, where memory grows with them and no flag says how many.
    fn tokens_setting(&self, _: &Settings) -> Option<(Key<Count>, u64)> {
        None
    }

    /// What to do about a solved context that no flag carries.
    fn unflagged_context_note(&self, tokens: u64) -> String {
        format!("The context has no flag: set truncation_length to {tokens} on the Parameters page.")
    }

    /// The quants that the program can make of a model by itself.
    fn conversions(&self, _: &Model) -> Vec<Model> {
        Vec::new()
    }

    /// Whether projectors, drafts, adapters or parts can be loaded beside the model.
    fn takes_companions(&self) -> bool {
        true
    }

    /// Whether leaving the GPU layers unset puts every layer on the GPUs.
    fn offloads_all_when_unset(&self, _: &Settings) -> bool {
        false
    }

    /// Whether the program chooses an unset context and placement to suit the machine.
    fn fits_by_itself(&self, _: &Settings) -> bool {
        false
    }

    /// What the program would choose for the values that `_given` leaves unset, and why.
    fn automatic_choice(&self, _: &Estimate, _given: &Settings) -> Option<String> {
        None
    }

    /// The context that is stored with the model, which counts before an automatic one.
    fn stored_context(&self, _: &Model) -> Option<u64> {
        None
    }

    /// How willfit can run what [`export`](Self::export) gives, or else why not, as whole sentences.
    fn runtime(&self, _: &Workload, settings: &Settings) -> Result<Runtime, String> {
        let name = &settings.loader().name;
        Err(format!("willfit runs llama.cpp, KoboldCpp and Ollama, but not {name}. Copy the command instead."))
    }

    /// Whether it prints llama.cpp's buffer sizes as it loads, so that an estimate can be checked.
    fn has_load_log(&self) -> bool {
        false
    }
}

pub fn of(loader: &Loader) -> &'static dyn FrontEnd {
    *FRONT_ENDS.iter().find(|it| it.table() == loader.table_name()).expect("each table has a front end")
}

pub fn parse_flags(loader: &'static Loader, args: &[String]) -> Result<ParsedFlags, FlagError> {
    of(loader).parse(loader, &args.iter().map(|word| dashes::retyped(word)).collect::<Vec<_>>())
}

pub fn engine(settings: &Settings) -> Engine {
    of(settings.loader()).engine(settings)
}

pub fn estimate(workload: &Workload, settings: &Settings, machine: &Machine) -> Result<Estimate, Refusal> {
    let (loader, front_end) = (settings.loader(), of(settings.loader()));
    let stand_in = choice::stand_in(loader, &workload.model);
    let obstacle = match objection(loader, &workload.model, settings).filter(|_| stand_in.is_none()) {
        Some(refusal) if !choice::is_sized_anyway(loader, &workload.model) => return Err(refusal),
        refusal => refusal.map(|refusal| Warning::new(WarningCode::CannotRun, refusal.to_string())),
    };
    let lowered = front_end.lower(workload, settings, machine);
    let answer = lowered.and_then(|lowered| {
        let estimate = front_end.engine(settings).estimate(workload, &lowered, machine)?;
        Ok(Estimate { lowered: matches!(lowered, Cow::Owned(_)).then(|| estimate.settings.clone()), ..estimate })
    });
    let answer = front_end.restate(answer, workload, settings, machine);
    let mut estimate = answer.map_err(|refusal| refusal.under(loader))?;
    lowering::drop_foreign_advice(&mut estimate.warnings, loader);
    estimate.warnings.extend(obstacle);
    estimate::add_machine_notes(&mut estimate, machine);
    estimate::add_draft_notes(&mut estimate, workload, settings);
    estimate.warnings.extend(stand_in.map(|_| choice::stand_in_warning()));
    estimate.warnings.extend(front_end.export_warnings(workload, settings));
    estimate.warnings.extend(unprintable_name_warning(workload));
    Ok(estimate)
}

/// A name that is not UTF-8 has lost its bytes by now, and has the replacement character in their place.
fn unprintable_name_warning(workload: &Workload) -> Option<Warning> {
    let mut paths =
        [&workload.model].into_iter().chain(workload.companions().iter().map(|it| &it.model)).map(|it| it.path());
    let path = paths.find(|path| printable(path) != *path || path.contains(char::REPLACEMENT_CHARACTER))?;
    let message = format!(
        "The name {} has a control character, or another that cannot be printed, so the printed command names another file. Rename the file.",
        printable(&path)
    );
    Some(Warning::new(WarningCode::UnprintableName, message))
}

/// What starts the runtime. Give it an estimate's settings to start what was estimated.
pub fn export(workload: &Workload, settings: &Settings) -> Launch {
    let launch = of(settings.loader()).export(workload, settings);
    let Some(stand_in) = choice::stand_in(settings.loader(), &workload.model) else { return launch };
    let mut nearest = settings.clone();
    nearest.set_loader(stand_in);
    // The words stay llama-server's, so that they give the same answer when fed back.
    let setting_words = Some(launch.public_args().into_iter().map(Into::into).collect());
    Launch { setting_words, ..export(workload, &nearest) }
}

/// What runs an estimate's settings.
pub fn runtime(workload: &Workload, settings: &Settings) -> Result<Runtime, String> {
    let mut settings = settings.clone();
    choice::stand_in(settings.loader(), &workload.model).into_iter().for_each(|loader| settings.set_loader(loader));
    of(settings.loader()).runtime(workload, &settings)
}

/// The words that give willfit a solved context again, where it has no flag and is not the default.
fn solved_context_words(settings: &Settings) -> Vec<Argument> {
    let row = settings.loader().setting(key::CONTEXT).filter(|row| !row.is_exported());
    let row = row.filter(|row| row.kind.default_value() != settings.value_or_default(row.id));
    let solved = settings.count(key::CONTEXT).filter(|_| settings.set_by(key::CONTEXT) == Some(SetBy::Solver));
    row.zip(solved).into_iter().flat_map(|(row, tokens)| [row.flag().into(), tokens.to_string().into()]).collect()
}

/// The `llama-server` settings that an estimate amounts to. `None` under any other engine.
pub fn llama_settings(estimate: &Estimate) -> Option<&Settings> {
    (engine(&estimate.settings) == Engine::LlamaCpp).then(|| estimate.lowered.as_ref().unwrap_or(&estimate.settings))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_loader_has_a_front_end_and_can_be_solved() {
        for loader in Loader::all() {
            engine(&Settings::of(loader));
            assert!(of(loader).solvable().iter().any(|&id| loader.setting(id).is_some()), "{}", loader.name);
        }
    }
}
