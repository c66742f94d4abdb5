//! mlx-lm's programs: `mlx_lm.generate`, `mlx_lm.server` and `mlx_lm.convert`. One table has the flags of all three.

mod export;
mod import;

use super::flags::{Dialect, UnknownValues};
use super::{FlagError, FrontEnd, ImportError, ImportedCommand, ParsedFlags};
use crate::estimate::{Engine, Workload};
use crate::model::Model;
use crate::model::checkpoint::Method;
use crate::settings::key::Count;
use crate::settings::{Key, Loader, SettingId, Settings, key};
use crate::shell::{Argument, Launch, ShellLine};

const DIALECT: Dialect =
    Dialect { names_companion: |_| false, companions: |_, _| Ok(Vec::new()), unknown_values: UnknownValues::Any };

/// Flags that only one program takes, and that are no settings.
const OF_SERVER: [&str; 11] = [
    "--host",
    "--port",
    "--allowed-origins",
    "--log-level",
    "--chat-template",
    "--chat-template-args",
    "--decode-concurrency",
    "--prompt-concurrency",
    "--prompt-cache-size",
    "--prompt-cache-bytes",
    "--pipeline",
];
const OF_CONVERT: [&str; 1] = ["--upload-repo"];

pub(super) struct Mlx;

impl FrontEnd for Mlx {
    fn table(&self) -> &'static str {
        "mlx"
    }

    fn programs(&self) -> &'static [&'static str] {
        &import::PROGRAMS
    }

    fn import(&self, line: &ShellLine) -> Result<Option<ImportedCommand>, ImportError> {
        import::is_own(line).then(|| import::import(&[line])).transpose()
    }

    fn import_document(&self, text: &str) -> Option<Result<ImportedCommand, ImportError>> {
        import::conversion_and_run(text)
    }

    fn parse(&self, loader: &'static Loader, args: &[String]) -> Result<ParsedFlags, FlagError> {
        let renamed =
            |word: &String| word.strip_prefix("--hf-path").map_or(word.clone(), |rest| format!("--model{rest}"));
        let mut parsed = DIALECT.parse(loader, &args.iter().map(renamed).collect::<Vec<_>>())?;
        if OF_SERVER.iter().any(|&flag| parsed.settings.other_flags().contains(&Argument::from(flag))) {
            parsed.settings.set_switch(key::MLX_SERVER, true);
        }
        Ok(parsed)
    }

    fn engine(&self, _: &Settings) -> Engine {
        Engine::Mlx
    }

    fn export(&self, workload: &Workload, settings: &Settings) -> Launch {
        export::launch(&workload.model, settings)
    }

    fn solvable(&self) -> &'static [SettingId] {
        &[SettingId::Context]
    }

    /// Mirrors `load_model` in `mlx_lm/utils.py`, which repacks some other libraries' weights.
    fn check_model(&self, loader: &Loader, model: &Model, _: &Settings) -> Result<(), String> {
        super::choice::check_method(loader, model)?;
        let Some(checkpoint) = &model.checkpoint else { return Ok(()) };
        let Some(scheme) = checkpoint.scheme.as_ref().filter(|it| it.method != Method::Mlx) else { return Ok(()) };
        if scheme.as_mlx_format().is_some() || (scheme.name == "fp8" && checkpoint.mlx.unpacks_fp8) {
            return Ok(());
        }
        Err(format!(
            "mlx-lm cannot load this model's {} weights. Convert the unquantised model instead.",
            scheme.label()
        ))
    }

    fn tokens_setting(&self, _: &Settings) -> Option<(Key<Count>, u64)> {
        Some((key::CONTEXT, 1))
    }

    fn unflagged_context_note(&self, tokens: u64) -> String {
        format!("The context has no flag, and the cache grows with it: keep prompts within {tokens} tokens.")
    }

    fn conversions(&self, model: &Model) -> Vec<Model> {
        model.mlx_conversions()
    }

    fn takes_companions(&self) -> bool {
        false
    }
}
