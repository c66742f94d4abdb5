//! Who set each value.

use super::{Entry, Settings};
use crate::settings::{Group, SettingId};

/// A pin is a value that the user set: by hand, by pasting or from a profile. Nothing else records pins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SetBy {
    User,
    /// willfit filled it in for the open model.
    Default,
    Solver,
}

impl Settings {
    /// `None` where it is left to the runtime.
    pub fn set_by(&self, id: impl Into<SettingId>) -> Option<SetBy> {
        self.entries_of(id.into()).next().map(|entry| entry.set_by)
    }

    pub fn mark(&mut self, id: impl Into<SettingId>, set_by: SetBy) {
        let id = id.into();
        for entry in self.entries.iter_mut().filter(|entry| entry.id == id) {
            (entry.set_by, entry.pinned_part) = (set_by, None);
        }
    }

    /// Marks as the solver's whatever differs from `given`.
    pub fn mark_solved_from(&mut self, given: &Self) {
        let changed =
            self.values().map(|(row, _)| row.id).filter(|&id| self.joined_value(id) != given.joined_value(id));
        for id in changed.collect::<Vec<_>>() {
            self.mark(id, SetBy::Solver);
            if let Some(first) = self.entries.iter_mut().find(|entry| entry.id == id && entry.row.is_some()) {
                first.pinned_part = given.joined_value(id).filter(|_| given.set_by(id) == Some(SetBy::User));
            }
        }
    }

    /// Only what the user set.
    #[must_use]
    pub fn pins(&self) -> Self {
        self.without(&[SetBy::Default, SetBy::Solver])
    }

    /// As they were before the solver ran.
    #[must_use]
    pub fn unsolved(&self) -> Self {
        self.without(&[SetBy::Solver])
    }

    /// Without the values that have no control, which only a front end sets.
    #[must_use]
    pub fn without_hidden(mut self) -> Self {
        self.entries.retain(|entry| entry.row.is_none_or(|row| row.group != Group::Hidden));
        self
    }

    /// Whoever set them.
    pub fn has_same_values(&self, other: &Self) -> bool {
        self.loader == other.loader && self.other_flags == other.other_flags && self.all_values().eq(other.all_values())
    }

    fn without(&self, setters: &[SetBy]) -> Self {
        let remainder = |entry: &Entry| match setters.contains(&entry.set_by) {
            true => entry.pinned_part.clone().map(|value| Entry::of_user(entry.id, entry.row, value)),
            false => Some(entry.clone()),
        };
        let entries = self.entries.iter().filter_map(remainder).collect();
        Self { loader: self.loader, entries, other_flags: self.other_flags.clone() }
    }
}
