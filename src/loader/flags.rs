//! A runtime's own flags to [`Settings`].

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
    let mut parser = Parser { loader, words: Words::new(args)?, parsed: ParsedFlags::default() };
    while let Some(flag) = parser.words.flag() {
        parser.take_flag(flag)?;
    }
    Ok(parser.parsed)
}

/// Arguments, read as flags and their values.
pub(super) struct Words<'a> {
    rest: &'a [String],
    /// The value of a flag that was written `--flag=value`.
    attached: Option<&'a str>,
}

impl<'a> Words<'a> {
    pub fn new(args: &'a [String]) -> Result<Self, FlagError> {
        if args.len() > MAX_ARGUMENTS { Err(FlagError::TooMany) } else { Ok(Self { rest: args, attached: None }) }
    }

    pub fn flag(&mut self) -> Option<String> {
        let mut word = self.value_if(|_| true)?.trim();
        if !word.starts_with("--") {
            return Some(word.to_owned());
        }
        if let Some((flag, value)) = word.split_once('=').filter(|(flag, _)| !flag.contains(' ')) {
            (word, self.attached) = (flag, Some(value));
        }
        // llama.cpp reads underscores in long flags as hyphens.
        Some(word.replace('_', "-"))
    }

    pub fn value_if(&mut self, is_value: impl Fn(&str) -> bool) -> Option<&'a str> {
        self.attached.take().or_else(|| {
            let (word, rest) = self.rest.split_first().filter(|(word, _)| is_value(word))?;
            self.rest = rest;
            Some(word)
        })
    }

    pub fn values(&mut self, flag: &str, count: usize) -> Result<Vec<String>, FlagError> {
        (0..count).map(|_| self.value(flag).map(str::to_owned)).collect()
    }

    fn value(&mut self, flag: &str) -> Result<&'a str, FlagError> {
        self.value_if(|_| true).ok_or_else(|| FlagError::MissingValue(flag.to_owned()))
    }
}

/// Whether a word belongs to the flag before it, where that may or may not take a value.
pub(super) fn is_value(word: &str) -> bool {
    !word.starts_with('-') || word.parse::<f64>().is_ok()
}

struct Parser<'a> {
    loader: &'static Loader,
    words: Words<'a>,
    parsed: ParsedFlags,
}

impl Parser<'_> {
    fn take_flag(&mut self, flag: String) -> Result<(), FlagError> {
        if let Some(setting) = self.loader.setting_of(&flag) {
            let value = match setting.kind {
                Kind::Switch { .. } => Some(SettingValue::Switch(setting.flags.contains(&flag))),
                _ => setting.parse(self.words.value(&flag)?)?,
            };
            self.parsed.settings.take(setting, value);
        } else if let Some(value_count) = self.loader.passed_through.iter().position(|flags| flags.contains(&flag)) {
            let values = self.words.values(&flag, value_count)?;
            self.parsed.settings.passed_through.extend([flag].into_iter().chain(values));
        } else if let Some((role, is_scaled)) = CompanionRole::of_flag(&flag) {
            let named = role.parse_files(self.words.value(&flag)?, is_scaled).ok_or(FlagError::Scale(flag))?;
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
            "-fit" | "--fit" => match self.words.value_if(is_value) {
                Some("off" | "0" | "false" | "disabled") => return Ok(()),
                _ => Warning::new(
                    "fit-ignored",
                    "The estimate is for --fit off, so that these settings are the ones that run.",
                ),
            },
            "-hft" | "--hf-token" => {
                self.words.value(flag)?;
                Warning::new(
                    "token-dropped",
                    "The access token is left out of the command; set HF_TOKEN where you run it.",
                )
            }
            _ if MODEL_FLAGS.contains(&flag) => {
                self.words.value(flag)?;
                Warning::new(
                    "model-flag-ignored",
                    format!("{flag} is ignored: the estimate is for the model given to willfit."),
                )
            }
            _ => {
                let value = self.words.value_if(is_value);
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
}

impl Loader {
    pub(super) fn setting_of(&self, flag: &str) -> Option<&Setting> {
        self.settings.iter().find(|setting| setting.answers_to(flag))
    }

    /// How many values follow a flag of this or an older build. `None` for an unknown one.
    pub(super) fn value_count(&self, flag: &str) -> Option<usize> {
        let listed = |lists: &[Vec<String>]| lists.iter().position(|flags| flags.iter().any(|known| known == flag));
        let of_setting = self.setting_of(flag).map(|it| usize::from(!matches!(it.kind, Kind::Switch { .. })));
        // A replacement that brings its own value stands for a switch.
        let of_retired = self.retired.get(flag).map(|replacement| usize::from(!replacement.contains(' ')));
        let names_file = MODEL_FLAGS.contains(&flag) || CompanionRole::of_flag(flag).is_some();
        of_setting.or(of_retired).or(listed(&self.passed_through)).or(listed(&self.refused)).or(names_file.then_some(1))
    }
}

impl Setting {
    fn answers_to(&self, flag: &str) -> bool {
        let off_flags = if let Kind::Switch { off_flags, .. } = &self.kind { &off_flags[..] } else { &[] };
        self.flags.iter().chain(off_flags).any(|known| known == flag)
    }
}
