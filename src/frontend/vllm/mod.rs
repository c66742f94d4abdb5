//! `vllm serve`, on its own or in its container. Its settings are the engine's, so there is nothing to lower.

mod export;
mod flags;
pub(super) mod log;
mod yaml;

use super::{FlagError, FrontEnd, ImportError, ImportedCommand, ParsedFlags};
use crate::estimate::{Engine, Workload};
use crate::settings::{Loader, SettingId, Settings};
use crate::shell::{Launch, ShellLine};

const PROGRAMS: [&str; 3] = ["vllm serve", "vllm.entrypoints.openai.api_server", "image vllm-openai"];
/// They tell its flags from llama.cpp's where no program is named.
const OWN_FLAGS: [&str; 3] = ["--max-model-len", "--tensor-parallel-size", "--gpu-memory-utilization"];

pub(super) struct Vllm;

fn loader() -> &'static Loader {
    Loader::named("vLLM").expect("loaders.ron has it")
}

impl FrontEnd for Vllm {
    fn table(&self) -> &'static str {
        "vllm"
    }

    fn programs(&self) -> &'static [&'static str] {
        &PROGRAMS
    }

    fn import(&self, line: &ShellLine) -> Result<Option<ImportedCommand>, ImportError> {
        let is_own_flag = |word: &String| OWN_FLAGS.iter().any(|flag| word.starts_with(flag));
        let is_own = match &line.program {
            Some(program) => PROGRAMS.contains(&program.as_str()),
            None => line.image.as_ref().is_some_and(|it| it.contains("vllm")) || line.words.iter().any(is_own_flag),
        };
        Ok(is_own.then(|| flags::read(&line.words, line)).transpose()?)
    }

    fn import_document(&self, text: &str) -> Option<Result<ImportedCommand, ImportError>> {
        log::import(text).or_else(|| yaml::import(text))
    }

    fn parse(&self, _: &'static Loader, args: &[String]) -> Result<ParsedFlags, FlagError> {
        Ok(flags::read(args, &ShellLine::default())?.into_flags())
    }

    fn engine(&self, _: &Settings) -> Engine {
        Engine::Vllm
    }

    fn export(&self, workload: &Workload, settings: &Settings) -> Launch {
        export::launch(&workload.model, settings)
    }

    fn solvable(&self) -> &'static [SettingId] {
        &[SettingId::Context, SettingId::TensorParallel, SettingId::PipelineParallel, SettingId::KvCacheDtype]
    }

    fn takes_companions(&self) -> bool {
        false
    }

    fn has_load_log(&self) -> bool {
        true
    }
}
