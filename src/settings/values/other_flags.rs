//! The flags that change no memory, which are passed on as they were given.

use super::Settings;
use crate::shell::Argument;

impl Settings {
    /// The flags that change no memory, of this loader's program.
    pub fn other_flags(&self) -> &[Argument] {
        self.all_other_flags().find(|(table, _)| *table == self.loader.table_name()).map_or(&[], |(_, flags)| flags)
    }

    pub fn add_other_flags(&mut self, flags: impl IntoIterator<Item = Argument>) {
        self.add_other_flags_of(self.loader.table_name(), flags);
    }

    pub fn clear_other_flags(&mut self) {
        self.other_flags.retain(|(table, _)| *table != self.loader.table_name());
    }

    /// Takes over the flags that `earlier` holds for other programs than this loader's, unless there are some here.
    pub fn keep_waiting_flags_of(&mut self, earlier: &Self) {
        for (table, flags) in earlier.all_other_flags() {
            if table != self.loader.table_name() && self.all_other_flags().all(|(own, _)| own != table) {
                self.add_other_flags_of(table, flags.to_vec());
            }
        }
    }

    pub(in crate::settings) fn take_other_flags_of(&mut self, other: &Self) {
        self.other_flags.clone_from(&other.other_flags);
    }

    /// Each key's place stays, so that it is asked for again.
    pub(in crate::settings) fn forget_secrets(&mut self) {
        self.other_flags.iter_mut().flat_map(|(_, flags)| flags).for_each(Argument::withhold_secret);
    }

    pub(in crate::settings) fn all_other_flags(&self) -> impl Iterator<Item = (&'static str, &[Argument])> {
        self.other_flags.iter().map(|(table, flags)| (*table, &flags[..]))
    }

    pub(in crate::settings) fn add_other_flags_of(
        &mut self,
        table: &'static str,
        flags: impl IntoIterator<Item = Argument>,
    ) {
        match self.other_flags.binary_search_by_key(&table, |(table, _)| table) {
            Ok(index) => self.other_flags[index].1.extend(flags),
            Err(index) => self.other_flags.insert(index, (table, flags.into_iter().collect())),
        }
        self.other_flags.retain(|(_, flags)| !flags.is_empty());
    }
}
