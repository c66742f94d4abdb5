//! Typed reads. Each gives the value that is set, or else the table's default.

use super::Settings;
use crate::settings::key::{Count, Decimal, Sizes, Switch, Text};
use crate::settings::value::size_bytes;
use crate::settings::{Key, Kind, SettingId, SettingValue};

impl Settings {
    pub fn integer(&self, key: Key<Count>) -> Option<i64> {
        match (self.value(key.id), self.kind(key.id)?) {
            (Some(SettingValue::Count(count)), _) => Some(*count),
            (_, Kind::Count { default, .. }) => *default,
            _ => None,
        }
    }

    pub fn count(&self, key: Key<Count>) -> Option<u64> {
        self.integer(key)?.try_into().ok()
    }

    pub fn decimal(&self, key: Key<Decimal>) -> Option<f64> {
        match (self.value(key.id), self.kind(key.id)?) {
            (Some(SettingValue::Decimal(number)), _) | (_, Kind::Number { default: number, .. }) => Some(*number),
            _ => None,
        }
    }

    pub fn is_on(&self, key: Key<Switch>) -> bool {
        self.value_or_default(key.id) == Some(SettingValue::Switch(true))
    }

    pub fn text(&self, key: Key<Text>) -> Option<&str> {
        match (self.value(key.id), self.kind(key.id)?) {
            (Some(SettingValue::Text(text)), _) => Some(text),
            (_, Kind::Choice { default, .. }) => default.as_deref(),
            _ => None,
        }
    }

    /// The items of a list, over all the times that its flag was given.
    pub fn items(&self, key: Key<Text>) -> impl Iterator<Item = &str> {
        self.entries_of(key.id).flat_map(|entry| entry.value.items())
    }

    /// In bytes.
    pub fn sizes(&self, key: Key<Sizes>) -> Vec<u64> {
        self.sizes_of(key.id)
    }

    /// As [`sizes`](Self::sizes), for code that walks a table.
    pub fn sizes_of(&self, id: SettingId) -> Vec<u64> {
        self.entries_of(id).flat_map(|entry| entry.value.items()).filter_map(size_bytes).collect()
    }

    /// For code that walks a table, and so learns each type from its row.
    pub fn value_or_default(&self, id: SettingId) -> Option<SettingValue> {
        let default = || match self.kind(id)? {
            Kind::Shorthand { of, pairs } => {
                Some(SettingValue::Switch(pairs.iter().any(|(_, on)| *on == self.shown(*of))))
            }
            kind => kind.default_value(),
        };
        self.value(id).cloned().or_else(default)
    }
}
