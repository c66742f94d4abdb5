//! Settings that the runtime would not start with.

use crate::loader::{Loader, SettingValue, Settings};

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{reason}{}", self.remedy().map(|remedy| format!(" {remedy}.")).unwrap_or_default())]
pub struct Refusal {
    /// One or more whole sentences.
    pub reason: String,
    /// The nearest valid choice: a setting's id and its new value, where `None` unsets it.
    pub nearest: Option<(&'static str, Option<SettingValue>)>,
    /// Whose setting that is or, without one, the loader to use instead.
    pub(super) loader: Option<&'static Loader>,
}

impl Refusal {
    pub(super) fn new(reason: impl Into<String>) -> Self {
        Self { reason: reason.into(), nearest: None, loader: None }
    }

    pub(super) fn choose(self, id: &'static str, choice: &str) -> Self {
        Self { nearest: Some((id, Some(SettingValue::Text(choice.to_lowercase())))), ..self }
    }

    pub(super) fn count(self, id: &'static str, count: u64) -> Self {
        Self { nearest: Some((id, Some(SettingValue::Count(count as i64)))), ..self }
    }

    pub(super) fn turn_on(self, id: &'static str) -> Self {
        Self { nearest: Some((id, Some(SettingValue::Switch(true)))), ..self }
    }

    pub(super) fn unset(self, id: &'static str) -> Self {
        Self { nearest: Some((id, None)), ..self }
    }

    /// Such as "Use -fa on".
    pub fn remedy(&self) -> Option<String> {
        let Some((id, value)) = &self.nearest else { return Some(format!("Use the {} loader", self.loader?.name)) };
        let flag = self.loader.unwrap_or(Loader::llama_cpp()).setting(id)?.flag();
        Some(match value {
            None => format!("Leave out {flag}"),
            Some(SettingValue::Switch(true)) => format!("Use {flag}"),
            Some(value) => format!("Use {flag} {value}"),
        })
    }

    pub fn apply_remedy(&self, settings: &mut Settings) {
        if let Some((id, value)) = &self.nearest {
            settings.set(id, value.clone());
        } else if let Some(loader) = self.loader {
            settings.set_loader(loader);
        }
    }
}
