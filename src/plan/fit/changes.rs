//! How two sets of settings differ.

use serde::Serialize;

use crate::loader::{Setting, Settings};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Change {
    pub setting: &'static str,
    pub label: &'static str,
    pub flag: &'static str,
    /// `None` where it was left to the runtime.
    pub from: Option<String>,
    pub to: Option<String>,
}

pub fn changes(before: &Settings, after: &Settings) -> Vec<Change> {
    let mut changes: Vec<Change> = Vec::new();
    for &(setting, _) in after.chosen().iter().chain(before.chosen()) {
        let Setting { id, label, .. } = setting;
        let (from, to) = (values(before, id), values(after, id));
        if from != to && changes.iter().all(|change| change.setting != id) {
            changes.push(Change { setting: id, label, flag: setting.flag(), from, to });
        }
    }
    changes
}

/// A setting's value as text, over all the times that its flag was given.
pub fn values(settings: &Settings, id: &str) -> Option<String> {
    let given = settings.chosen().iter().filter(|(setting, _)| setting.id == id);
    given.map(|(_, value)| value.to_string()).reduce(|all, next| format!("{all},{next}"))
}

impl Change {
    /// Such as "GPU layers: default → 24".
    pub fn words(&self) -> String {
        let [from, to] = [&self.from, &self.to].map(|value| value.as_deref().unwrap_or("default"));
        format!("{}: {from} → {to}", self.label)
    }
}
