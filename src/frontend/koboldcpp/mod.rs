//! KoboldCpp, which links a changed llama.cpp. Its flags mirror `koboldcpp.py`.

mod export;
mod flags;
mod import;
mod log;
mod lower;
mod runtime;

use std::borrow::Cow;

use super::runtime::Runtime;
use super::{FlagError, FrontEnd, ImportError, ImportedCommand, ParsedFlags};
use crate::estimate::{Engine, Estimate, Refusal, Workload};
use crate::hardware::Machine;
use crate::settings::{Loader, SettingId, Settings, key};
use crate::shell::{Launch, ShellLine};
use crate::warning::Warning;

/// The script, and the files of a release.
const PROGRAMS: [&str; 16] = [
    "koboldcpp",
    "koboldcpp.py",
    "koboldcpp.sh",
    "koboldcpp_cu12",
    "koboldcpp_nocuda",
    "koboldcpp-nocuda",
    "koboldcpp_oldcpu",
    "koboldcpp-oldpc",
    "koboldcpp_rocm",
    "koboldcpp-linux-x64",
    "koboldcpp-linux-x64-nocuda",
    "koboldcpp-linux-x64-oldpc",
    "koboldcpp-linux-x64-rocm",
    "koboldcpp-linux-x64-cuda1150",
    "koboldcpp-linux-x64-cuda1210",
    "koboldcpp-mac-arm64",
];

pub(super) struct KoboldCpp;

impl FrontEnd for KoboldCpp {
    fn table(&self) -> &'static str {
        "koboldcpp"
    }

    fn programs(&self) -> &'static [&'static str] {
        &PROGRAMS
    }

    fn import(&self, line: &ShellLine) -> Result<Option<ImportedCommand>, ImportError> {
        let is_own = line.program.as_deref().is_some_and(|program| PROGRAMS.contains(&program));
        Ok(is_own.then(|| flags::parse(&line.words)).transpose()?.map(|reader| reader.finish(line)))
    }

    fn import_document(&self, text: &str) -> Option<Result<ImportedCommand, ImportError>> {
        import::kcpps(text).or_else(|| log::import(text))
    }

    fn parse(&self, _: &'static Loader, args: &[String]) -> Result<ParsedFlags, FlagError> {
        Ok(flags::parse(args)?.finish(&ShellLine::default()).into_flags())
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
        lower::lower(workload, settings, machine).map(Cow::Owned)
    }

    fn restate(
        &self,
        answer: Result<Estimate, Refusal>,
        workload: &Workload,
        settings: &Settings,
        machine: &Machine,
    ) -> Result<Estimate, Refusal> {
        lower::restate(answer, workload, settings, machine)
    }

    fn automatic_choice(&self, estimate: &Estimate, given: &Settings) -> Option<String> {
        lower::automatic_choice(estimate, given)
    }

    fn export(&self, workload: &Workload, settings: &Settings) -> Launch {
        export::launch(workload, settings)
    }

    fn export_warnings(&self, workload: &Workload, _: &Settings) -> Vec<Warning> {
        workload.model.origin.iter().filter(|origin| origin.is_page()).map(|origin| origin.download_warning()).collect()
    }

    fn solvable(&self) -> &'static [SettingId] {
        &[
            SettingId::Context,
            SettingId::MicroBatch,
            SettingId::GpuLayers,
            SettingId::NCpuMoe,
            SettingId::OverrideTensor,
            SettingId::TensorSplit,
            SettingId::DraftGpuLayers,
        ]
    }

    fn fits_by_itself(&self, settings: &Settings) -> bool {
        settings.is_on(key::FORCE_AUTOFIT) || !settings.is_set(key::GPU_LAYERS)
    }

    fn runtime(&self, workload: &Workload, settings: &Settings) -> Result<Runtime, String> {
        if workload.model.is_predicted() {
            return Err(
                "KoboldCpp needs a file or its link, and this quant is only predicted. Open the real file.".into()
            );
        }
        runtime::program(self.export(workload, settings)).map(Box::new).map(Runtime::Program)
    }

    fn has_load_log(&self) -> bool {
        true
    }
}
