//! Settings that the runtime would not start with.

use crate::loader::{Loader, SettingValue, Settings};

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{reason}{}", self.remedy().map(|remedy| format!(" {remedy}.")).unwrap_or_default())]
pub struct Refusal {
    /// One or more whole sentences.
    pub reason: String,
    /// The nearest valid choice: a setting's id and its new value, where `None` unsets it.
    pub nearest: Option<(&'static str, Option<SettingValue>)>,
}

impl Refusal {
    pub(super) fn new(reason: impl Into<String>) -> Self {
        Self { reason: reason.into(), nearest: None }
    }

    pub(super) fn choose(self, id: &'static str, choice: &str) -> Self {
        Self { nearest: Some((id, Some(SettingValue::Text(choice.to_lowercase())))), ..self }
    }

    pub(super) fn count(self, id: &'static str, count: u64) -> Self {
        Self { nearest: Some((id, Some(SettingValue::Count(count as i64)))), ..self }
    }

    pub(super) fn unset(self, id: &'static str) -> Self {
        Self { nearest: Some((id, None)), ..self }
    }

    /// Such as "Use -fa on".
    pub fn remedy(&self) -> Option<String> {
        let (id, value) = self.nearest.as_ref()?;
        let flag = &Loader::llama_cpp().setting(id).flags[0];
        Some(value.as_ref().map_or_else(|| format!("Leave out {flag}"), |value| format!("Use {flag} {value}")))
    }

    pub fn apply_remedy(&self, settings: &mut Settings) {
        if let Some((id, value)) = &self.nearest {
            settings.set(id, value.clone());
        }
    }
}
