//! A runtime's own flags to [`Settings`].

use std::iter::Peekable;

use super::{CompanionRole, Kind, Loader, NamedCompanion, Setting, SettingError, SettingValue, Settings};
use crate::warning::Warning;

const MAX_ARGUMENTS: usize = 4096;

/// They choose the model, which willfit is given apart from the flags.
const MODEL_FLAGS: [&str; 11] =
    ["-m", "--model", "-mu", "--model-url", "-hf", "-hfr", "--hf-repo", "-hff", "--hf-file", "-dr", "--docker-repo"];

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum FlagError {
    #[error("{0} needs a value after it")]
    MissingValue(String),
    #[error("{0} takes a file and a number, like adapter.gguf:0.5")]
    Scale(String),
    #[error("{runtime} no longer accepts {flag}; write {replacement}")]
    Retired { runtime: String, flag: String, replacement: String },
    #[error("there are more than {MAX_ARGUMENTS} arguments; pass only the runtime's flags")]
    TooMany,
    #[error(transparent)]
    Value(#[from] SettingError),
}

#[derive(Debug, Default)]
pub struct ParsedFlags {
    pub settings: Settings,
    pub companions: Vec<NamedCompanion>,
    pub warnings: Vec<Warning>,
}

pub fn parse_flags(loader: &'static Loader, args: &[String]) -> Result<ParsedFlags, FlagError> {
    if args.len() > MAX_ARGUMENTS {
        return Err(FlagError::TooMany);
    }
    let words = args.iter().flat_map(|arg| match arg.split_once('=') {
        Some((flag, value)) if flag.starts_with("--") && !flag.contains(' ') => vec![flag, value],
        _ => vec![arg.as_str()],
    });
    let mut parser = Parser { loader, words: words.peekable(), parsed: ParsedFlags::default() };
    while let Some(word) = parser.words.next() {
        parser.take_flag(word.trim())?;
    }
    Ok(parser.parsed)
}

struct Parser<I: Iterator> {
    loader: &'static Loader,
    words: Peekable<I>,
    parsed: ParsedFlags,
}

impl<'a, I: Iterator<Item = &'a str>> Parser<I> {
    fn take_flag(&mut self, word: &str) -> Result<(), FlagError> {
        // llama.cpp reads underscores in long flags as hyphens.
        let flag = if word.starts_with("--") { word.replace('_', "-") } else { word.to_owned() };
        if let Some(setting) = self.loader.settings.iter().find(|setting| setting.answers_to(&flag)) {
            let value = match setting.kind {
                Kind::Switch { .. } => Some(SettingValue::Switch(setting.flags.contains(&flag))),
                _ => setting.parse(self.value_of(&flag)?)?,
            };
            self.parsed.settings.take(setting, value);
        } else if let Some(value_count) = self.loader.passed_through.iter().position(|flags| flags.contains(&flag)) {
            let values =
                (0..value_count).map(|_| self.value_of(&flag).map(str::to_owned)).collect::<Result<Vec<_>, _>>()?;
            self.parsed.settings.passed_through.extend([flag].into_iter().chain(values));
        } else if let Some((role, is_scaled)) = CompanionRole::of_flag(&flag) {
            let named = role.parse_files(self.value_of(&flag)?, is_scaled).ok_or(FlagError::Scale(flag))?;
            self.parsed.companions.extend(named);
        } else if let Some(replacement) = self.loader.retired.get(&flag) {
            let runtime = format!("{} {}", self.loader.name, self.loader.version);
            return Err(FlagError::Retired { runtime, flag, replacement: replacement.clone() });
        } else {
            self.take_other(&flag)?;
        }
        Ok(())
    }

    fn take_other(&mut self, flag: &str) -> Result<(), FlagError> {
        let warning = match flag {
            "-fit" | "--fit" => match self.words.next_if(|word| !word.starts_with('-')) {
                Some("off" | "0" | "false" | "disabled") => return Ok(()),
                _ => Warning::new(
                    "fit-ignored",
                    "The estimate is for --fit off, so that these settings are the ones that run.",
                ),
            },
            "-hft" | "--hf-token" => {
                self.value_of(flag)?;
                Warning::new(
                    "token-dropped",
                    "The access token is left out of the command; set HF_TOKEN where you run it.",
                )
            }
            _ if MODEL_FLAGS.contains(&flag) => {
                self.value_of(flag)?;
                Warning::new(
                    "model-flag-ignored",
                    format!("{flag} is ignored: the estimate is for the model given to willfit."),
                )
            }
            _ => {
                let is_value = |word: &&str| !word.starts_with('-') || word.parse::<f64>().is_ok();
                let value = self.words.next_if(is_value);
                self.parsed.settings.passed_through.extend([flag].into_iter().chain(value).map(str::to_owned));
                let Loader { name, version, .. } = self.loader;
                Warning::new(
                    "unknown-flag",
                    format!(
                        "{flag} is not a flag of {name} {version}. It is kept in the command and assumed to change no memory."
                    ),
                )
            }
        };
        self.parsed.warnings.push(warning);
        Ok(())
    }

    fn value_of(&mut self, flag: &str) -> Result<&'a str, FlagError> {
        self.words.next().ok_or_else(|| FlagError::MissingValue(flag.to_owned()))
    }
}

impl Setting {
    fn answers_to(&self, flag: &str) -> bool {
        let off_flags = if let Kind::Switch { off_flags, .. } = &self.kind { &off_flags[..] } else { &[] };
        self.flags.iter().chain(off_flags).any(|known| known == flag)
    }
}
