//! Ollama, which chooses some settings by itself and then starts a `llama-server`.
//!
//! Paths in these modules are in Ollama's source, at v0.33.0-rc2.

mod cards;
mod choices;
mod explain;
mod export;
mod import;
mod lower;
mod modelfile;
mod runtime;
mod server_log;
mod service;
mod words;

use std::borrow::Cow;

use super::runtime::Runtime;
use super::{FlagError, FrontEnd, ImportError, ImportedCommand, ParsedFlags};
use crate::estimate::{Engine, Estimate, Refusal, Workload};
use crate::hardware::Machine;
use crate::model::Model;
use crate::settings::{Loader, SettingId, Settings, key};
use crate::shell::{Launch, ShellLine};
use crate::warning::Warning;
use choices::Choices;

pub struct Ollama;

fn loader() -> &'static Loader {
    Loader::named("Ollama").expect("loaders.ron lists it")
}

impl FrontEnd for Ollama {
    fn table(&self) -> &'static str {
        "ollama"
    }

    fn programs(&self) -> &'static [&'static str] {
        &["ollama"]
    }

    fn import(&self, line: &ShellLine) -> Result<Option<ImportedCommand>, ImportError> {
        import::line(line).transpose()
    }

    fn reads_variables(&self) -> bool {
        true
    }

    fn import_document(&self, text: &str) -> Option<Result<ImportedCommand, ImportError>> {
        import::document(text)
    }

    fn parse(&self, _: &'static Loader, args: &[String]) -> Result<ParsedFlags, FlagError> {
        words::parse(args)
    }

    fn engine(&self, _: &Settings) -> Engine {
        Engine::LlamaCpp
    }

    fn lower<'a>(
        &self,
        workload: &Workload,
        settings: &'a Settings,
        machine: &Machine,
    ) -> Result<Cow<'a, Settings>, Refusal> {
        lower::lower(&Choices::new(workload, settings, machine)?, workload, machine).map(Cow::Owned)
    }

    fn restate(
        &self,
        answer: Result<Estimate, Refusal>,
        workload: &Workload,
        settings: &Settings,
        machine: &Machine,
    ) -> Result<Estimate, Refusal> {
        let mut estimate = answer.map_err(with_own_remedy)?;
        let choices = Choices::new(workload, settings, machine)?;
        explain::add_notes(&mut estimate, &choices, settings, machine);
        estimate.settings = settings.with_count(key::CONTEXT, choices.context);
        estimate.settings.set_count(key::MICRO_BATCH, choices.batch);
        estimate.settings.lead_with(&[SettingId::Context, SettingId::MicroBatch]);
        Ok(estimate)
    }

    fn export(&self, workload: &Workload, settings: &Settings) -> Launch {
        export::launch(workload, settings)
    }

    fn export_warnings(&self, workload: &Workload, _: &Settings) -> Vec<Warning> {
        export::warnings(workload)
    }

    fn solvable(&self) -> &'static [SettingId] {
        &[SettingId::Context, SettingId::MicroBatch]
    }

    fn stored_context(&self, model: &Model) -> Option<u64> {
        let (_, context) = model.owner.as_ref()?.parameters.iter().find(|(name, _)| name == "num_ctx")?;
        context.parse().ok().filter(|&context| context > 0)
    }

    fn fits_by_itself(&self, _: &Settings) -> bool {
        true
    }

    fn automatic_choice(&self, estimate: &Estimate, given: &Settings) -> Option<String> {
        let leaves_a_choice = self.solvable().iter().chain(&[SettingId::GpuLayers]).any(|&id| !given.is_set(id));
        estimate.assumptions.iter().find(|it| leaves_a_choice && it.starts_with(explain::OPENING)).cloned()
    }

    fn runtime(&self, workload: &Workload, settings: &Settings) -> Result<Runtime, String> {
        Ok(Runtime::Service(Box::new(runtime::Load::new(workload, settings)?)))
    }

    fn has_load_log(&self) -> bool {
        true
    }
}

/// The engine's remedy may name a setting that Ollama lacks.
fn with_own_remedy(mut refusal: Refusal) -> Refusal {
    let own_id = |id| if id == SettingId::CacheTypeV { SettingId::CacheTypeK } else { id };
    let nearest = refusal.nearest.take().map(|(id, value)| (own_id(id), value));
    refusal.nearest = nearest.filter(|(id, _)| loader().setting(*id).is_some());
    refusal
}
