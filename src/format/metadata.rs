//! A header's keys and values.

use std::fmt;

use indexmap::IndexMap;

use crate::units::format_count;

/// In the order of the file.
pub type Metadata = IndexMap<String, Value>;

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Bool(bool),
    Integer(i128),
    Float(f64),
    /// Very long text is cut short.
    Text(String),
    /// Of a long list, only the first items are kept.
    List {
        length: u64,
        items: Vec<Value>,
    },
}

impl Value {
    pub fn as_count(&self) -> Option<u64> {
        match *self {
            Self::Bool(flag) => Some(flag.into()),
            Self::Integer(number) => number.try_into().ok(),
            _ => None,
        }
    }

    pub fn as_float(&self) -> Option<f64> {
        match *self {
            Self::Float(number) => Some(number),
            Self::Integer(number) => Some(number as f64),
            _ => None,
        }
    }

    pub fn as_text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn as_items(&self) -> Option<&[Self]> {
        match self {
            Self::List { items, .. } => Some(items),
            _ => None,
        }
    }

    pub fn list_length(&self) -> Option<u64> {
        match *self {
            Self::List { length, .. } => Some(length),
            _ => None,
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(flag) => write!(f, "{flag}"),
            Self::Integer(number) => write!(f, "{number}"),
            // Most are stored in 32 bits, and would show rounding noise in 64.
            Self::Float(number) if f64::from(*number as f32) == *number => write!(f, "{}", *number as f32),
            Self::Float(number) => write!(f, "{number}"),
            Self::Text(text) => f.write_str(text),
            Self::List { length, items } => {
                let shown = items.iter().map(Self::to_string).collect::<Vec<_>>().join(", ");
                if items.len() as u64 == *length {
                    write!(f, "[{shown}]")
                } else {
                    write!(f, "[{shown}, …] ({} items)", format_count(*length))
                }
            }
        }
    }
}
