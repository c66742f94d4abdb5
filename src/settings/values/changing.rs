//! Changes to values. A value counts as the user's until it is [marked](Settings::mark) otherwise.

use super::{Entry, Settings};
use crate::settings::key::{Count, Switch, Text};
use crate::settings::{Key, Kind, Loader, Setting, SettingError, SettingId, SettingValue};

impl Settings {
    pub fn set_count(&mut self, key: Key<Count>, count: u64) {
        self.set_value(key.id, Some(SettingValue::Count(count as i64)));
    }

    #[must_use]
    pub fn with_count(&self, key: Key<Count>, count: u64) -> Self {
        let mut changed = self.clone();
        changed.set_count(key, count);
        changed
    }

    pub fn set_switch(&mut self, key: Key<Switch>, is_on: bool) {
        self.set_value(key.id, Some(SettingValue::Switch(is_on)));
    }

    /// Empty text leaves the setting to the runtime.
    pub fn set_text(&mut self, key: Key<Text>, text: impl Into<String>) {
        self.set_value(key.id, Some(text.into()).filter(|text| !text.is_empty()).map(SettingValue::Text));
    }

    /// Leaves the setting to the runtime.
    pub fn unset(&mut self, id: impl Into<SettingId>) {
        self.set_value(id.into(), None);
    }

    /// Sets a value as a person types it. On an error the old value stays.
    pub fn set_typed(&mut self, id: impl Into<SettingId>, text: &str) -> Result<(), SettingError> {
        let id = id.into();
        if let Some(row) = self.loader.setting(id).or_else(|| Loader::sampler_row(id)) {
            self.set_value(id, row.parse(text)?);
        }
        Ok(())
    }

    /// For code that walks a table, and so learns each type from its row.
    pub fn set_value(&mut self, id: SettingId, value: Option<SettingValue>) {
        let row = self.loader.setting(id);
        match row.map(|row| &row.kind) {
            Some(Kind::Shorthand { of, pairs }) => {
                self.entries.retain(|entry| entry.id != id);
                self.set_shorthand(*of, pairs, value == Some(SettingValue::Switch(true)));
            }
            _ => self.replace(id, value.map(|value| Entry::of_user(id, row, value))),
        }
    }

    /// Takes one more occurrence of a flag: a list grows, and any other value is replaced.
    pub fn add_value(&mut self, row: &'static Setting, value: Option<SettingValue>) {
        match (value, &row.kind) {
            (Some(value), Kind::List { .. }) => self.add(Entry::of_user(row.id, Some(row), value)),
            (None, Kind::List { .. }) => {}
            (value, _) => self.set_value(row.id, value),
        }
    }

    pub(super) fn add(&mut self, entry: Entry) {
        match entry.row.map(|row| &row.kind) {
            Some(Kind::List { .. }) => self.entries.push(entry),
            _ => self.replace(entry.id, Some(entry)),
        }
    }

    /// The new value takes the old one's place in the order.
    fn replace(&mut self, id: SettingId, entry: Option<Entry>) {
        self.entries.retain(|old| old.id != id || old.row.is_some());
        let place = self.entries.iter().position(|old| old.id == id).unwrap_or(self.entries.len());
        self.entries.retain(|old| old.id != id);
        self.entries.splice(place..place, entry);
    }

    fn set_shorthand(&mut self, id: SettingId, pairs: &[(String, String)], is_on: bool) {
        let now = self.shown(id);
        let next = pairs
            .iter()
            .find_map(|(off, on)| if is_on { (*off == now).then_some(on) } else { (*on == now).then_some(off) });
        let next = next.or(pairs.first().map(|(_, on)| on).filter(|_| is_on && pairs.iter().all(|(_, on)| *on != now)));
        if let Some(next) = next {
            self.set_typed(id, next).ok();
        }
    }
}
