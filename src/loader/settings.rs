//! The settings that a user chose, as chosen: an unset value stays unset until an estimate resolves it.

use std::fmt;

use super::{Kind, Loader, Setting};
use crate::text::unwrapped;
use crate::units::parse_count;

const MAX_TEXT_BYTES: usize = 64 << 10;

#[derive(Clone, Debug, PartialEq)]
pub enum SettingValue {
    Count(i64),
    Decimal(f64),
    Switch(bool),
    Text(String),
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{label} ({flag}): {problem}")]
pub struct SettingError {
    label: String,
    flag: String,
    problem: String,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings {
    /// In the order given, which decides between tensor overrides.
    chosen: Vec<(&'static Setting, SettingValue)>,
    /// Flags that change no memory, with their values.
    pub passed_through: Vec<String>,
}

impl Settings {
    pub fn chosen(&self) -> &[(&'static Setting, SettingValue)] {
        &self.chosen
    }

    pub fn is_set(&self, id: &str) -> bool {
        self.value(id).is_some()
    }

    /// Replaces the setting's value; `None` leaves it to the runtime.
    pub fn set(&mut self, id: &str, value: Option<SettingValue>) {
        let setting = definition(id);
        let is_this = |entry: &(&Setting, SettingValue)| std::ptr::eq(entry.0, setting);
        let place = self.chosen.iter().position(is_this).unwrap_or(self.chosen.len());
        self.chosen.retain(|entry| !is_this(entry));
        if let Some(value) = value {
            self.chosen.insert(place, (setting, value));
        }
    }

    pub fn set_count(&mut self, id: &str, count: u64) {
        self.set(id, Some(SettingValue::Count(count as i64)));
    }

    #[must_use]
    pub fn with_count(&self, id: &str, count: u64) -> Self {
        let mut changed = self.clone();
        changed.set_count(id, count);
        changed
    }

    /// Sets a value as a person types it. On an error the old value stays.
    pub fn set_typed(&mut self, id: &str, text: &str) -> Result<(), SettingError> {
        self.set(id, definition(id).parse(text)?);
        Ok(())
    }

    /// Takes one more occurrence of a flag: a list grows, and any other value is replaced.
    pub(super) fn take(&mut self, setting: &'static Setting, value: Option<SettingValue>) {
        match setting.kind {
            Kind::List { .. } => self.chosen.extend(value.map(|value| (setting, value))),
            _ => self.set(&setting.id, value),
        }
    }

    /// The chosen value, or else the default.
    pub fn integer(&self, id: &str) -> Option<i64> {
        match (self.value(id), &definition(id).kind) {
            (Some(SettingValue::Count(count)), _) => Some(*count),
            (_, Kind::Count { default, .. }) => *default,
            _ => None,
        }
    }

    pub fn count(&self, id: &str) -> Option<u64> {
        self.integer(id)?.try_into().ok()
    }

    pub fn decimal(&self, id: &str) -> Option<f64> {
        match self.value(id)? {
            SettingValue::Decimal(number) => Some(*number),
            _ => None,
        }
    }

    pub fn is_on(&self, id: &str) -> bool {
        match self.value(id) {
            Some(value) => *value == SettingValue::Switch(true),
            None => matches!(definition(id).kind, Kind::Switch { default: true, .. }),
        }
    }

    /// The chosen text or choice, or else the default.
    pub fn text(&self, id: &str) -> Option<&str> {
        match (self.value(id), &definition(id).kind) {
            (Some(SettingValue::Text(text)), _) => Some(text),
            (_, Kind::Choice { default, .. }) => default.as_deref(),
            _ => None,
        }
    }

    /// The items of a list, over all the times that its flag was given.
    pub fn items<'a>(&'a self, id: &'a str) -> impl Iterator<Item = &'a str> {
        self.chosen.iter().filter(move |(setting, _)| setting.id == id).flat_map(|(_, value)| value.items())
    }

    /// The runtime's flags for these settings.
    pub fn to_args(&self) -> Vec<String> {
        let chosen = self.chosen.iter().flat_map(|(setting, value)| match (value, &setting.kind) {
            (SettingValue::Switch(false), Kind::Switch { off_flags, .. }) => {
                off_flags.iter().take(1).cloned().collect()
            }
            (SettingValue::Switch(_), _) => vec![setting.flags[0].clone()],
            _ => vec![setting.flags[0].clone(), value.to_string()],
        });
        chosen.chain(self.passed_through.iter().cloned()).collect()
    }

    /// Moves the settings named to the front, in that order.
    pub fn lead_with(&mut self, ids: &[&str]) {
        self.chosen.sort_by_key(|(setting, _)| ids.iter().position(|id| *id == setting.id).unwrap_or(ids.len()));
    }

    fn value(&self, id: &str) -> Option<&SettingValue> {
        self.chosen.iter().find(|(setting, _)| setting.id == id).map(|(_, value)| value)
    }
}

fn definition(id: &str) -> &'static Setting {
    Loader::llama_cpp().setting(id)
}

impl SettingValue {
    pub fn items(&self) -> impl Iterator<Item = &str> {
        let text = if let Self::Text(text) = self { text.as_str() } else { "" };
        text.split(',').filter(|item| !item.is_empty())
    }
}

impl fmt::Display for SettingValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Count(count) => write!(f, "{count}"),
            Self::Decimal(number) => write!(f, "{number}"),
            Self::Switch(on) => f.write_str(if *on { "on" } else { "off" }),
            Self::Text(text) => f.write_str(text),
        }
    }
}

impl Setting {
    /// Reads a value as a person types it. `None` leaves the setting to the runtime.
    pub fn parse(&self, text: &str) -> Result<Option<SettingValue>, SettingError> {
        let text = unwrapped(text);
        if text.len() > MAX_TEXT_BYTES || text.contains('\0') {
            return Err(self.error(format!("the value must be text of at most {MAX_TEXT_BYTES} bytes")));
        }
        let lower = text.to_lowercase();
        Ok(Some(match &self.kind {
            _ if text.is_empty() => return Ok(None),
            Kind::Count { unset, .. } if unset.contains(&lower) => return Ok(None),
            Kind::Count { min, max, .. } => {
                let count = text.parse().or_else(|_| parse_count(text).map(|count| count as i64));
                let count = count.map_err(|error| self.error(error.to_string()))?;
                if !(*min..=*max).contains(&count) {
                    return Err(self.error(format!("{count} is out of range; use {min} to {max}")));
                }
                SettingValue::Count(count)
            }
            Kind::Decimal { example } => {
                let number = text.parse().ok().filter(|number| (1e-6..=1e6).contains(number));
                SettingValue::Decimal(
                    number
                        .ok_or_else(|| self.error(format!("\"{text}\" is not a positive number such as {example}")))?,
                )
            }
            Kind::Choice { options, synonyms, .. } => {
                let choice = options.iter().find(|option| **option == lower).or(synonyms.get(&lower));
                let choice =
                    choice.ok_or_else(|| self.error(format!("\"{text}\" is not one of {}", options.join(", "))))?;
                SettingValue::Text(choice.clone())
            }
            Kind::Switch { .. } => match lower.as_str() {
                "on" | "1" | "true" | "enabled" => SettingValue::Switch(true),
                "off" | "0" | "false" | "disabled" => SettingValue::Switch(false),
                _ => return Err(self.error(format!("\"{text}\" is neither on nor off"))),
            },
            // The runtime does not forgive a space after a comma.
            Kind::Text { .. } | Kind::List { .. } => {
                SettingValue::Text(text.split(',').map(str::trim).collect::<Vec<_>>().join(","))
            }
        }))
    }

    fn error(&self, problem: String) -> SettingError {
        SettingError { label: self.label.clone(), flag: self.flags[0].clone(), problem }
    }
}
