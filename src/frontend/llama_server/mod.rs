//! llama.cpp's own server. Its settings are the engine's, so there is nothing to lower.

pub mod build;
mod companions;
mod export;
mod fit_flags;
pub mod fit_params;
mod import;
pub mod llama_bench;
mod llama_swap;
pub mod load_log;
mod options;
mod rewrite;
mod router_preset;
mod runtime;
mod variables;

use build::Build;

use super::flags::{Dialect, UnknownValues};
use super::runtime::Runtime;
use super::{FlagError, FrontEnd, ImportError, ImportedCommand, ParsedFlags};
use crate::estimate::{Engine, Estimate, Refusal, Workload, is_runtime_fit_on};
use crate::hardware::Machine;
use crate::settings::{Loader, SettingId, Settings};
use crate::shell::{Launch, ShellLine};
use crate::warning::{Warning, WarningCode};

/// Of a router preset or a llama-swap configuration.
const MAX_FILE_BYTES: usize = 256 << 10;

pub(super) const DIALECT: Dialect = Dialect {
    names_companion: |flag| companions::role_of_flag(flag).is_some(),
    companions: companions::parse,
    unknown_values: UnknownValues::One,
};

pub struct LlamaServer;

impl FrontEnd for LlamaServer {
    fn table(&self) -> &'static str {
        "llama_cpp"
    }

    fn programs(&self) -> &'static [&'static str] {
        &import::PROGRAMS
    }

    fn import(&self, line: &ShellLine) -> Result<Option<ImportedCommand>, ImportError> {
        Ok(import::import(line.clone())?)
    }

    fn reads_variables(&self) -> bool {
        true
    }

    fn import_document(&self, text: &str) -> Option<Result<ImportedCommand, ImportError>> {
        router_preset::read(text).or_else(|| llama_swap::read(text))
    }

    fn parse(&self, loader: &'static Loader, args: &[String]) -> Result<ParsedFlags, FlagError> {
        let mut parsed = DIALECT.parse(loader, args)?;
        if self.fits_by_itself(&parsed.settings) {
            fit_flags::hold_what_fit_may_not_change(&mut parsed.settings, args)?;
        }
        let last_word = args.iter().rfind(|word| word.ends_with("mmproj-auto") || *word == companions::NO_PROJECTOR[0]);
        if last_word.is_some_and(|word| companions::NO_PROJECTOR.contains(&word.as_str())) {
            parsed.warnings.extend(companions::projector_stays_note(&parsed.companions));
        }
        Ok(parsed)
    }

    fn engine(&self, _: &Settings) -> Engine {
        Engine::LlamaCpp
    }

    fn restate(
        &self,
        answer: Result<Estimate, Refusal>,
        workload: &Workload,
        _: &Settings,
        _: &Machine,
    ) -> Result<Estimate, Refusal> {
        let mut estimate = answer?;
        estimate.warnings.extend(workload.companions().iter().filter_map(companions::download_warning));
        Ok(estimate)
    }

    fn export(&self, workload: &Workload, settings: &Settings) -> Launch {
        export::launch(workload, settings)
    }

    fn export_warnings(&self, workload: &Workload, settings: &Settings) -> Vec<Warning> {
        let colons = workload.companions().iter().filter_map(companions::colon_warning);
        build::warning(settings).into_iter().chain(colons).collect()
    }

    fn may_solve(&self, id: SettingId, pins: &Settings) -> bool {
        self.solvable().contains(&id) && (id != SettingId::NCpuFfn || Build::of(pins) == Build::Current)
    }

    fn solvable(&self) -> &'static [SettingId] {
        &[
            SettingId::Context,
            SettingId::Slots,
            SettingId::MicroBatch,
            SettingId::GpuLayers,
            SettingId::NCpuMoe,
            SettingId::CpuMoe,
            SettingId::NCpuFfn,
            SettingId::OverrideTensor,
            SettingId::TensorSplit,
            SettingId::ProjectorOffload,
            SettingId::DraftGpuLayers,
            SettingId::OpOffload,
            SettingId::Devices,
        ]
    }

    fn offloads_all_when_unset(&self, settings: &Settings) -> bool {
        !self.fits_by_itself(settings)
    }

    fn fits_by_itself(&self, settings: &Settings) -> bool {
        is_runtime_fit_on(settings)
    }

    fn runtime(&self, workload: &Workload, settings: &Settings) -> Result<Runtime, String> {
        runtime::program(self.export(workload, settings)).map(Box::new).map(Runtime::Program)
    }

    fn has_load_log(&self) -> bool {
        true
    }
}

fn too_long() -> String {
    format!("the file is larger than {} KiB; paste only the model's part", MAX_FILE_BYTES >> 10)
}

fn first_of_several(name: &str, models: usize) -> Option<Warning> {
    let message = format!("The file holds {models} models, and {name} was taken. For another, paste only its part.");
    (models > 1).then(|| Warning::new(WarningCode::SeveralCommands, message))
}
