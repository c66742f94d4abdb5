//! The vocabulary. The ids of its special tokens come after it, so the reader goes back for their texts.

use std::collections::BTreeMap;
use std::io::{BufRead, Seek};

use super::HeaderError;
use super::fields::Fields;
use crate::format::{Metadata, SpecialToken};

const TOKEN_START_BYTES: u64 = 256;
const TOKENS_PER_MARK: u64 = 1024;

#[derive(Default)]
pub struct TokenList {
    length: u64,
    /// Where every [`TOKENS_PER_MARK`]th token starts.
    marks: Vec<u64>,
}

impl TokenList {
    /// Passes `length` strings.
    pub fn skim(fields: &mut Fields<impl BufRead>, length: u64) -> Result<Self, HeaderError> {
        let mut marks = Vec::new();
        for first in (0..length).step_by(TOKENS_PER_MARK as usize) {
            marks.push(fields.position);
            fields.skip_strings(TOKENS_PER_MARK.min(length - first))?;
        }
        Ok(Self { length, marks })
    }

    pub fn special_tokens(
        &self,
        fields: &mut Fields<impl BufRead + Seek>,
        metadata: &Metadata,
    ) -> Result<Vec<SpecialToken>, HeaderError> {
        let roles = metadata.iter().filter_map(|(key, value)| {
            Some((key.strip_prefix("tokenizer.ggml.")?.strip_suffix("_token_id")?, value.as_count()?))
        });
        let texts = self.texts(fields, roles.clone().map(|(_, id)| id))?;
        Ok(roles.map(|(role, id)| SpecialToken { role: role.to_owned(), id, text: texts.get(&id).cloned() }).collect())
    }

    /// It walks forwards only, so no number of ids costs more than one pass. The reader ends where it began.
    pub fn texts(
        &self,
        fields: &mut Fields<impl BufRead + Seek>,
        ids: impl Iterator<Item = u64>,
    ) -> Result<BTreeMap<u64, String>, HeaderError> {
        let mut texts: BTreeMap<_, _> = ids.filter(|&id| id < self.length).map(|id| (id, String::new())).collect();
        let (end, mut next) = (fields.position, None);
        for (&id, text) in &mut texts {
            let marked = id - id % TOKENS_PER_MARK;
            if next.is_none_or(|next| next < marked) {
                fields.go_to(self.marks[(id / TOKENS_PER_MARK) as usize])?;
            }
            fields.skip_strings(id - marked.max(next.unwrap_or(0)))?;
            (*text, next) = (fields.text(TOKEN_START_BYTES)?, Some(id + 1));
        }
        fields.go_to(end)?;
        Ok(texts)
    }
}
