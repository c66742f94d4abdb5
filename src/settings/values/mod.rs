//! The values of one loader's settings, and who set each. An unset value stays unset until an estimate resolves it.

mod changing;
mod other_flags;
mod pins;
mod reading;

pub use pins::SetBy;

use super::{Export, Kind, Loader, Setting, SettingId, SettingValue, key};
use crate::shell::Argument;

#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    loader: &'static Loader,
    /// In the order given, which decides between tensor overrides. A list has an entry for each time that it was given.
    entries: Vec<Entry>,
    /// Flags that change no memory, with their values, by the name of the table whose program takes them.
    other_flags: Vec<(&'static str, Vec<Argument>)>,
}

#[derive(Clone, Debug, PartialEq)]
struct Entry {
    id: SettingId,
    /// `None` while the value waits for a loader that can take it.
    row: Option<&'static Setting>,
    value: SettingValue,
    set_by: SetBy,
    /// The user's own part of a list that the solver has added to.
    pinned_part: Option<SettingValue>,
}

impl Default for Settings {
    fn default() -> Self {
        Self::of(Loader::llama_cpp())
    }
}

impl Settings {
    pub fn of(loader: &'static Loader) -> Self {
        Self { loader, entries: Vec::new(), other_flags: Vec::new() }
    }

    /// The reverse of [`all_values`](Self::all_values).
    pub(super) fn from_values(loader: &'static Loader, values: Vec<(SettingId, SettingValue)>) -> Self {
        let entries = values.into_iter().map(|(id, value)| Entry::of_user(id, None, value)).collect();
        let mut settings = Self { entries, ..Self::of(loader) };
        settings.set_loader(loader);
        settings
    }

    pub fn loader(&self) -> &'static Loader {
        self.loader
    }

    /// No value is lost: those that `loader` cannot take wait for one that can.
    pub fn set_loader(&mut self, loader: &'static Loader) {
        self.loader = loader;
        let mut old = std::mem::take(&mut self.entries);
        old.sort_by_key(|entry| entry.row.is_some());
        for entry in old {
            let row = loader.setting(entry.id).filter(|row| !matches!(row.kind, Kind::Shorthand { .. }));
            match row.and_then(|row| Some((row, row.parse(&entry.value.to_string()).ok()??))) {
                Some((row, value)) => self.add(Entry { row: Some(row), value, ..entry }),
                None => self.entries.push(Entry { row: None, ..entry }),
            }
        }
    }

    /// The values that this loader takes, in order.
    pub fn values(&self) -> impl Iterator<Item = (&'static Setting, &SettingValue)> {
        self.entries.iter().filter_map(|entry| Some((entry.row?, &entry.value)))
    }

    /// Those that wait for another loader, and then this loader's.
    pub fn all_values(&self) -> impl Iterator<Item = (SettingId, &SettingValue)> {
        let waiting = self.entries.iter().filter(|entry| entry.row.is_none()).map(|entry| (entry.id, &entry.value));
        waiting.chain(self.values().map(|(row, value)| (row.id, value)))
    }

    /// Whether or not this loader has a use for it.
    pub fn any_value(&self, id: impl Into<SettingId>) -> Option<&SettingValue> {
        let id = id.into();
        self.value(id).or_else(|| self.entries.iter().find(|entry| entry.id == id).map(|entry| &entry.value))
    }

    /// Over all the times that its flag was given.
    pub fn joined_value(&self, id: impl Into<SettingId>) -> Option<SettingValue> {
        let values = self.entries_of(id.into()).map(|entry| entry.value.clone());
        values.reduce(|all, next| SettingValue::Text(format!("{all},{next}")))
    }

    pub fn is_set(&self, id: impl Into<SettingId>) -> bool {
        self.value(id.into()).is_some()
    }

    /// The runtime's flags for these settings.
    pub fn to_args(&self) -> Vec<Argument> {
        let has_base = self.decimal(key::ROPE_FREQ_BASE).is_some_and(|base| base > 0.0);
        let exported = self.values().filter(|(row, _)| !(has_base && row.export == Export::RopeBase));
        let words = exported.flat_map(|(row, value)| row.to_args(value)).map(Argument::from);
        words.chain(self.other_flags().iter().cloned()).collect()
    }

    /// Moves the settings named to the front, in that order.
    pub fn lead_with(&mut self, ids: &[SettingId]) {
        self.entries.sort_by_key(|entry| ids.iter().position(|id| *id == entry.id).unwrap_or(ids.len()));
    }

    fn entries_of(&self, id: SettingId) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(move |entry| entry.id == id && entry.row.is_some())
    }

    fn value(&self, id: SettingId) -> Option<&SettingValue> {
        self.entries_of(id).next().map(|entry| &entry.value)
    }

    /// `None` for a setting that this loader lacks, which is then off, empty or unset.
    fn kind(&self, id: SettingId) -> Option<&'static Kind> {
        self.loader.setting(id).map(|row| &row.kind)
    }

    fn shown(&self, id: SettingId) -> String {
        self.value(id).map(ToString::to_string).unwrap_or_default()
    }
}

impl Entry {
    fn of_user(id: SettingId, row: Option<&'static Setting>, value: SettingValue) -> Self {
        Self { id, row, value, set_by: SetBy::User, pinned_part: None }
    }
}
