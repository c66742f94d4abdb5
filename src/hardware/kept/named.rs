//! A list in which no two entries have the same name.

use std::marker::PhantomData;
use std::{fmt, ops};

use serde::de::{Error, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use crate::hardware::catalogue::is_same_name;

/// Entries are compared in pairs.
const MAX_ENTRIES: usize = 500;

pub trait Entry {
    fn name(&self) -> &str;

    /// What is wrong with its fields taken together.
    fn check(&self) -> Result<(), String> {
        Ok(())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(transparent)]
pub struct Named<T>(Vec<T>);

impl<T: Entry> Named<T> {
    /// Replaces the entry of that name, if there is one.
    pub fn keep(&mut self, entry: T) {
        match self.0.iter_mut().find(|kept| is_same_name(kept.name(), entry.name())) {
            Some(kept) => *kept = entry,
            None => self.0.push(entry),
        }
    }

    pub fn forget(&mut self, name: &str) {
        self.0.retain(|kept| !is_same_name(kept.name(), name));
    }

    pub fn called(&self, name: &str) -> Option<&T> {
        self.0.iter().find(|kept| is_same_name(kept.name(), name))
    }
}

impl<T> Default for Named<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> ops::Deref for Named<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<'de, T: Entry + Deserialize<'de>> Deserialize<'de> for Named<T> {
    fn deserialize<D: Deserializer<'de>>(reader: D) -> Result<Self, D::Error> {
        reader.deserialize_seq(OneByOne(PhantomData))
    }
}

/// Checks each entry before reading the next, so that a refusal has that entry's line and not the list's last.
struct OneByOne<T>(PhantomData<T>);

impl<'de, T: Entry + Deserialize<'de>> Visitor<'de> for OneByOne<T> {
    type Value = Named<T>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut entries: A) -> Result<Named<T>, A::Error> {
        let mut list = Named::<T>::default();
        while let Some(entry) = entries.next_element::<T>()? {
            entry.check().map_err(A::Error::custom)?;
            if list.called(entry.name()).is_some() {
                return Err(A::Error::custom(format!("\"{}\" is there twice", entry.name())));
            }
            if list.len() == MAX_ENTRIES {
                return Err(A::Error::custom(format!("a list holds at most {MAX_ENTRIES} entries")));
            }
            list.0.push(entry);
        }
        Ok(list)
    }
}
