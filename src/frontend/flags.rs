//! A program's flags to [`Settings`], by its table. A [`Dialect`] holds what a table cannot say.

use super::nearest::nearest;
use crate::estimate::CompanionRole;
use crate::settings::{Export, Kind, Loader, Setting, SettingError, SettingValue, Settings, UnknownLoader};
use crate::shell::{Argument, is_secret_name};
use crate::warning::{Warning, WarningCode};

const MAX_ARGUMENTS: usize = 4096;

/// They choose the model, which willfit is given apart from the flags.
const MODEL_FLAGS: [&str; 13] = [
    "--diffusion-model",
    "-m",
    "--model",
    "--model-dir",
    "-mu",
    "--model-url",
    "-hf",
    "-hfr",
    "--hf-repo",
    "-hff",
    "--hf-file",
    "-dr",
    "--docker-repo",
];

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum FlagError {
    #[error("{0} needs a value after it")]
    MissingValue(String),
    #[error("{0} takes on or off")]
    OnOrOff(String),
    #[error("{0} takes a file and a number, like adapter.gguf:0.5")]
    Scale(String),
    #[error("{runtime} no longer accepts {flag}; write {replacement}")]
    Retired { runtime: String, flag: String, replacement: String },
    #[error("there are more than {MAX_ARGUMENTS} arguments; pass only the runtime's flags")]
    TooMany,
    #[error(transparent)]
    Value(#[from] SettingError),
    #[error(transparent)]
    Loader(#[from] UnknownLoader),
}

#[derive(Debug)]
pub struct ParsedFlags {
    pub settings: Settings,
    pub companions: Vec<NamedCompanion>,
    pub warnings: Vec<Warning>,
}

/// A companion as a command line names it.
#[derive(Clone, Debug, PartialEq)]
pub struct NamedCompanion {
    pub role: CompanionRole,
    /// The usual one for its role.
    pub flag: &'static str,
    pub source: String,
    pub scale: Option<f64>,
}

pub struct Dialect {
    pub names_companion: fn(&str) -> bool,
    /// From such a flag and its value.
    pub companions: fn(&str, &str) -> Result<Vec<NamedCompanion>, FlagError>,
    pub unknown_values: UnknownValues,
}

/// How many values can follow a flag that the table lacks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum UnknownValues {
    One,
    Any,
}

impl Dialect {
    pub fn parse(&self, loader: &'static Loader, args: &[String]) -> Result<ParsedFlags, FlagError> {
        let parsed = ParsedFlags { settings: Settings::of(loader), companions: Vec::new(), warnings: Vec::new() };
        let mut parser = Parser { dialect: self, loader, words: Words::new(args)?, parsed };
        while let Some(flag) = parser.words.flag() {
            parser.take_flag(flag)?;
        }
        Ok(parser.parsed)
    }

    /// How many values follow a flag of this or an older build. `None` for an unknown one.
    pub fn value_count(&self, loader: &Loader, flag: &str) -> Option<usize> {
        let table = loader.table();
        let listed = |lists: &[Vec<String>]| lists.iter().position(|flags| flags.iter().any(|known| known == flag));
        let of_setting = loader.setting_of(flag).map(|it| usize::from(!matches!(it.kind, Kind::Switch { .. })));
        // A replacement that brings its own value stands for a switch.
        let of_retired = table.retired.get(flag).map(|replacement| usize::from(!replacement.contains(' ')));
        let names_file = MODEL_FLAGS.contains(&flag) || (self.names_companion)(flag);
        of_setting
            .or(of_retired)
            .or(listed(&table.passed_through))
            .or(listed(&table.refused))
            .or(names_file.then_some(1))
    }

    /// Whether `word` is a value of an unknown flag. A key may start with a hyphen, unless that makes it a known flag.
    pub fn may_follow(&self, loader: &Loader, flag: &str, word: &str) -> bool {
        is_value(word) || (is_secret_name(flag) && !word.starts_with("--") && self.value_count(loader, word).is_none())
    }
}

/// The loader that text-generation-webui's `--loader` names among these flags.
pub fn loader_named_in(args: &[String]) -> Result<Option<&'static Loader>, FlagError> {
    let (mut words, mut loader) = (Words::new(args)?, None);
    while let Some(flag) = words.flag() {
        if flag == "--loader" {
            loader = Some(Loader::named(words.value(&flag)?)?);
        }
    }
    Ok(loader)
}

/// Arguments, read as flags and their values.
pub(super) struct Words<'a> {
    rest: &'a [String],
    /// The value of a flag that was written `--flag=value`.
    attached: Option<&'a str>,
    /// The last flag, with its underscores.
    as_written: &'a str,
}

impl<'a> Words<'a> {
    pub fn new(args: &'a [String]) -> Result<Self, FlagError> {
        if args.len() > MAX_ARGUMENTS {
            Err(FlagError::TooMany)
        } else {
            Ok(Self { rest: args, attached: None, as_written: "" })
        }
    }

    pub fn flag(&mut self) -> Option<String> {
        let mut word = self.value_if(|_| true)?.trim();
        (self.attached, self.as_written) = (None, word);
        if !word.starts_with("--") {
            return Some(word.to_owned());
        }
        if let Some((flag, value)) = word.split_once('=').filter(|(flag, _)| !flag.contains(' ')) {
            (word, self.as_written, self.attached) = (flag, flag, Some(value));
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
    dialect: &'a Dialect,
    loader: &'static Loader,
    words: Words<'a>,
    parsed: ParsedFlags,
}

impl Parser<'_> {
    fn take_flag(&mut self, flag: String) -> Result<(), FlagError> {
        if let Some(setting) = self.loader.setting_of(&flag) {
            let value = self.value_of(setting, &flag)?;
            self.parsed.settings.add_value(setting, value);
        } else if let Some(value_count) =
            self.loader.table().passed_through.iter().position(|flags| flags.contains(&flag))
        {
            let mut values = self.words.values(&flag, value_count)?;
            if flag == "--extensions" {
                values.extend(std::iter::from_fn(|| self.words.value_if(is_value)).map(str::to_owned));
            }
            self.parsed.settings.add_other_flags(Argument::flag_and_values(&flag, values.iter().map(String::as_str)));
        } else if (self.dialect.names_companion)(&flag) {
            self.parsed.companions.extend((self.dialect.companions)(&flag, self.words.value(&flag)?)?);
        } else if let Some(replacement) = self.loader.table().retired.get(&flag) {
            let runtime = self.loader.runtime().to_owned();
            return Err(FlagError::Retired { runtime, flag, replacement: replacement.clone() });
        } else if let Some(setting) = self.of_another_loader(&flag) {
            let value = self.value_of(setting, &flag)?;
            if self.loader.setting(setting.id).is_some() {
                self.parsed.settings.set_typed(setting.id, &value.map(|it| it.to_string()).unwrap_or_default())?;
            } else {
                self.parsed.settings.set_value(setting.id, value);
                let message = format!("{} has no use for {}, so it is left out.", self.loader.name, setting.flag());
                self.parsed.warnings.push(Warning::new(WarningCode::FlagOfAnotherLoader, message));
            }
        } else {
            self.take_other(&flag)?;
        }
        Ok(())
    }

    fn value_of(&mut self, setting: &Setting, flag: &str) -> Result<Option<SettingValue>, FlagError> {
        if let Kind::Switch { .. } = setting.kind {
            return Ok(setting.switch_value_of(flag).map(SettingValue::Switch));
        }
        if let Some(bare) = &setting.bare {
            return Ok(setting.parse(self.words.value_if(is_value).unwrap_or(bare))?);
        }
        let mut text = self.words.value(flag)?.to_owned();
        while let Some(more) = (setting.export == Export::Spread).then(|| self.words.value_if(is_value)).flatten() {
            text = format!("{text}{}{more}", if more.starts_with(char::is_alphabetic) { "" } else { "," });
        }
        Ok(setting.parse(&text)?)
    }

    /// A program with several loaders takes the flags of all, whichever is in use.
    fn of_another_loader(&self, flag: &str) -> Option<&'static Setting> {
        let others = Loader::all().iter().filter(|other| other.table_name() == self.loader.table_name());
        others.into_iter().find_map(|other| other.setting_of(flag))
    }

    fn take_other(&mut self, flag: &str) -> Result<(), FlagError> {
        let warning = match flag {
            "--loader" => return self.words.value(flag).map(drop),
            "-fit" | "--fit" => match self.words.value_if(is_value) {
                Some("off" | "0" | "false" | "disabled") => return Ok(()),
                _ => Warning::new(
                    WarningCode::FitIgnored,
                    "The estimate is for --fit off, so that these settings are the ones that run.",
                ),
            },
            "-hft" | "--hf-token" => {
                self.words.value(flag)?;
                Warning::new(
                    WarningCode::TokenDropped,
                    "The access token is left out of the command; set HF_TOKEN where you run it.",
                )
            }
            _ if MODEL_FLAGS.contains(&flag) => {
                self.words.value(flag)?;
                Warning::new(
                    WarningCode::ModelFlagIgnored,
                    format!("{flag} is ignored: the estimate is for the model given to willfit."),
                )
            }
            _ => self.take_unknown(),
        };
        self.parsed.warnings.push(warning);
        Ok(())
    }

    fn take_unknown(&mut self) -> Warning {
        let (written, dialect, loader) = (self.words.as_written, self.dialect, self.loader);
        let most = if dialect.unknown_values == UnknownValues::Any { usize::MAX } else { 1 };
        let values = std::iter::from_fn(|| self.words.value_if(|word| dialect.may_follow(loader, written, word)));
        let arguments = Argument::flag_and_values(written, values.take(most));
        let flags = loader.settings().iter().flat_map(|row| &row.flags);
        let known = flags.chain(loader.table().passed_through.iter().flatten()).map(String::as_str);
        let hint = nearest(written, known).map(|flag| format!(" Did you mean {flag}?")).unwrap_or_default();
        let message = format!(
            "{} is not a flag that willfit knows for {}. It is kept in the command and assumed to change no memory.{hint}",
            arguments[0],
            loader.runtime()
        );
        self.parsed.settings.add_other_flags(arguments);
        Warning::new(WarningCode::UnknownFlag, message)
    }
}
