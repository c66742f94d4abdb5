//! EXL2's formats, and what one matrix takes in each.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use crate::resource::resource;
use crate::units::{product, sum};

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(try_from = "String", into = "String")]
pub struct Format {
    /// Such as "0.1:5b_64g/0.9:4b_64g s4".
    pub description: String,
    /// The widest first.
    pub parts: Vec<Part>,
    scale_bits: u64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Part {
    /// Of the rows. In 32 bits it would give other numbers of groups.
    pub share: f64,
    pub bits: u64,
    pub group: u64,
}

#[derive(Deserialize)]
pub struct Tables {
    /// Each option has a format for the query, key, value and output.
    pub attention: Vec<Vec<Format>>,
    /// For gate, up and down.
    pub mlp: Vec<Vec<Format>>,
    /// By `head_bits`.
    pub head: BTreeMap<u64, Format>,
}

impl Tables {
    pub fn get() -> &'static Self {
        static TABLES: LazyLock<Tables> = LazyLock::new(|| resource!("exl2"));
        &TABLES
    }

    /// Each description once, in the order of the tables.
    pub fn formats(&self) -> Vec<&Format> {
        let all = self.attention.iter().chain(&self.mlp).flatten().chain(self.head.values());
        all.map(|format| (&format.description, format)).collect::<indexmap::IndexMap<_, _>>().into_values().collect()
    }
}

impl Format {
    /// The rows and the groups of each part. Rows that the shares leave over go to the last.
    pub fn groups(&self, rows: u64) -> Vec<(u64, u64)> {
        let mut left = rows;
        let take = |(index, part): (usize, &Part)| {
            let wanted =
                if index + 1 == self.parts.len() { left as f64 } else { (rows as f64 * part.share).min(left as f64) };
            let groups = (wanted / part.group as f64).ceil() as u64;
            let taken = left.min(groups * part.group);
            left -= taken;
            (taken, groups)
        };
        self.parts.iter().enumerate().map(take).collect()
    }

    /// Rows are a matrix's inputs, and columns its outputs. `bias` is in elements.
    pub fn total_bits(&self, rows: u64, columns: u64, bias: u64) -> u64 {
        let columns = columns.next_multiple_of(32);
        let of_part = |((rows, groups), part): ((u64, u64), &Part)| {
            sum([product([rows, columns, part.bits]), product([groups, 48 + self.scale_bits * columns])])
        };
        sum(self.groups(rows).into_iter().zip(&self.parts).map(of_part).chain([32 * rows, 16 * bias]))
    }

    pub fn bits_per_weight(&self, rows: u64, columns: u64, bias: u64) -> f64 {
        self.total_bits(rows, columns, bias) as f64 / sum([product([rows, columns]), bias]).max(1) as f64
    }
}

/// A share of 1 may be written 1.0.
impl PartialEq for Format {
    fn eq(&self, other: &Self) -> bool {
        self.parts == other.parts && self.scale_bits == other.scale_bits
    }
}

impl TryFrom<String> for Format {
    type Error = String;

    fn try_from(description: String) -> Result<Self, String> {
        let part = |text: &str| {
            let (share, rest) = text.split_once(':')?;
            let (bits, group) = rest.strip_suffix('g')?.split_once("b_")?;
            let part = Part { share: share.parse().ok()?, bits: bits.parse().ok()?, group: group.parse().ok()? };
            ((0.0..=1.0).contains(&part.share) && (1..=16).contains(&part.bits) && (1..=65_536).contains(&part.group))
                .then_some(part)
        };
        let parse = || {
            let (parts, scale_bits) = description.split_once(" s")?;
            Some((
                parts.split('/').map(part).collect::<Option<_>>()?,
                scale_bits.parse().ok().filter(|bits| *bits <= 16)?,
            ))
        };
        let (parts, scale_bits) = parse().ok_or_else(|| format!("\"{description:.80}\" is no EXL2 format"))?;
        Ok(Self { description, parts, scale_bits })
    }
}

impl From<Format> for String {
    fn from(format: Format) -> Self {
        format.description
    }
}
