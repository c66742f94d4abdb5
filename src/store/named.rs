//! A list in which no two entries have the same name.

use std::marker::PhantomData;
use std::{fmt, ops};

use serde::de::{DeserializeSeed, Error, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use crate::text::{is_same_name, printable, unwrapped};

const MAX_NAME_CHARS: usize = 80;
/// Entries are compared in pairs.
const MAX_ENTRIES: usize = 500;

pub fn valid_name(text: &str) -> Result<String, String> {
    let name = unwrapped(text);
    if name.is_empty() || name.chars().count() > MAX_NAME_CHARS || printable(name) != name {
        return Err(format!("a name is one line of 1 to {MAX_NAME_CHARS} characters"));
    }
    Ok(name.to_owned())
}

pub fn read_name<'de, D: Deserializer<'de>>(reader: D) -> Result<String, D::Error> {
    valid_name(&String::deserialize(reader)?).map_err(D::Error::custom)
}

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

struct OneByOne<T>(PhantomData<T>);

impl<'de, T: Entry + Deserialize<'de>> Visitor<'de> for OneByOne<T> {
    type Value = Named<T>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut entries: A) -> Result<Named<T>, A::Error> {
        let mut list = Named::<T>::default();
        while let Some(entry) = entries.next_element_seed(NextIn(&list))? {
            list.0.push(entry);
        }
        Ok(list)
    }
}

/// Checks an entry before the reader moves past it, so that a refusal has that entry's line.
struct NextIn<'a, T>(&'a Named<T>);

impl<'de, T: Entry + Deserialize<'de>> DeserializeSeed<'de> for NextIn<'_, T> {
    type Value = T;

    fn deserialize<D: Deserializer<'de>>(self, reader: D) -> Result<T, D::Error> {
        let entry = T::deserialize(reader)?;
        entry.check().map_err(D::Error::custom)?;
        if self.0.called(entry.name()).is_some() {
            return Err(D::Error::custom(format!("\"{}\" is there twice", entry.name())));
        }
        if self.0.len() == MAX_ENTRIES {
            return Err(D::Error::custom(format!("a list holds at most {MAX_ENTRIES} entries")));
        }
        Ok(entry)
    }
}
