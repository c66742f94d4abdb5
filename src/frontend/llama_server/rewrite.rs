//! The words of any build's server or chat, to flags that today's server takes.

use super::DIALECT;
use super::companions::NO_PROJECTOR;
use crate::frontend::FlagError;
use crate::frontend::flags::{Words, is_value};
use crate::frontend::import::{listing_note, unexpanded_note};
use crate::settings::{Loader, SettingId};
use crate::shell::Argument;
use crate::warning::{Warning, WarningCode};

const LOAD_MODE: &str = "--load-mode";

#[derive(Default)]
pub struct Rewritten {
    /// Without those that name the model.
    pub flags: Vec<String>,
    pub file: Option<String>,
    pub link: Option<String>,
    pub repository: Option<String>,
    pub repository_file: Option<String>,
    pub refuses_projector: bool,
    pub notes: Vec<Warning>,
    /// The older switches that together are one load mode.
    load_switches: Vec<String>,
    translated: Vec<String>,
    left_out: Vec<String>,
    stray: Vec<String>,
    unexpanded: Vec<String>,
}

impl Rewritten {
    pub fn new(loader: &Loader, words: &[String], unexpanded: &[String]) -> Result<Self, FlagError> {
        let mut rewritten = Self::default();
        let mut words = Words::new(words)?;
        while let Some(flag) = words.flag() {
            if !flag.starts_with('-') {
                rewritten.stray.push(Argument::typed(&flag).to_string());
                continue;
            }
            let values = values_of(loader, &flag, &mut words)?;
            let is_unexpanded =
                |word: &String| unexpanded.iter().any(|it| it == word || it.ends_with(&format!("={word}")));
            if values.iter().chain([&flag]).any(is_unexpanded) {
                rewritten.unexpanded.push(Argument::typed(&flag).to_string());
                // Text that stands for a number or a choice leaves the setting unset.
                if loader.setting_of(&flag).is_some_and(|it| values.iter().any(|value| it.parse(value).is_err())) {
                    continue;
                }
            }
            rewritten.take(loader, flag, values);
        }
        rewritten.join_load_switches(loader);
        let runtime = loader.runtime();
        rewritten.notes.extend(
            [
                listing_note(WarningCode::FlagTranslated, &format!("Read as in {runtime}"), &rewritten.translated),
                listing_note(
                    WarningCode::FlagDropped,
                    &format!("Left out, as {runtime}'s server refuses them"),
                    &rewritten.left_out,
                ),
                listing_note(WarningCode::FlagDropped, "Left out, as they belong to no flag", &rewritten.stray),
                unexpanded_note(&rewritten.unexpanded),
            ]
            .into_iter()
            .flatten(),
        );
        Ok(rewritten)
    }

    fn take(&mut self, loader: &Loader, flag: String, mut values: Vec<String>) {
        let id = loader.setting_of(&flag).map(|setting| setting.id);
        match flag.as_str() {
            "-m" | "--model" => self.file = values.pop(),
            "-mu" | "--model-url" => self.link = values.pop(),
            "-hf" | "-hfr" | "--hf-repo" => self.repository = values.pop(),
            "-hff" | "--hf-file" => self.repository_file = values.pop(),
            name if NO_PROJECTOR.contains(&name) => self.refuses_projector = true,
            "--mmproj-auto" => self.refuses_projector = false,
            _ if id == Some(SettingId::FlashAttention) && values.is_empty() => self.translate(&flag, "-fa on"),
            _ if id == Some(SettingId::SplitMode) && values == ["row"] => self.translate("-sm row", "-sm layer"),
            "--lora-scaled" | "--control-vector-scaled" if values.len() == 2 => {
                self.translated.push(format!("{flag} FILE SCALE as FILE:SCALE"));
                self.flags.extend([flag, values.join(":")]);
            }
            _ if loader.table().refused.iter().any(|flags| flags.contains(&flag)) => self.left_out.push(flag),
            _ if flag.starts_with("--") && flag.ends_with("-default") => {
                let message = format!("{flag} is a preset, which willfit does not follow; write out its flags.");
                self.notes.push(Warning::new(WarningCode::PresetIgnored, message));
            }
            _ => {
                match loader.table().retired.get(&flag) {
                    Some(new) if new.starts_with(LOAD_MODE) => self.load_switches.push(flag),
                    Some(new) => self.translate(&flag, new),
                    None => self.flags.push(flag),
                }
                self.flags.extend(values);
            }
        }
    }

    fn translate(&mut self, old: &str, new: &str) {
        self.translated.push(format!("{old} as {new}"));
        self.flags.extend(new.split(' ').map(str::to_owned));
    }

    fn join_load_switches(&mut self, loader: &Loader) {
        let switches = std::mem::take(&mut self.load_switches);
        let Some(last) = switches.last() else { return };
        let is_unmapped = switches.iter().rfind(|flag| flag.ends_with("-mmap")).is_some_and(|flag| flag == "--no-mmap");
        let direct = switches.iter().find(|flag| loader.table().retired[*flag].ends_with("dio"));
        let new = match (switches.iter().any(|flag| flag == "--mlock"), is_unmapped) {
            (true, true) => "--load-mode mlock",
            (true, false) => &loader.table().retired["--mlock"],
            (false, _) => &loader.table().retired[direct.unwrap_or(last)],
        };
        self.translate(&switches.join(" "), new);
    }
}

fn values_of(loader: &Loader, flag: &str, words: &mut Words<'_>) -> Result<Vec<String>, FlagError> {
    let optional = |value: Option<&str>| Ok(value.map(str::to_owned).into_iter().collect());
    let count = match (flag, DIALECT.value_count(loader, flag)) {
        // These were plain switches once.
        ("-fa" | "--flash-attn" | "-co" | "--color" | "-fit" | "--fit", _) => {
            return optional(words.value_if(is_value));
        }
        (_, None) => return optional(words.value_if(|word| DIALECT.may_follow(loader, flag, word))),
        (_, Some(count)) => count,
    };
    let mut values = words.values(flag, count)?;
    if flag.ends_with("-scaled") {
        values.extend(words.value_if(|word| word.parse::<f64>().is_ok()).map(str::to_owned));
    }
    Ok(values)
}
