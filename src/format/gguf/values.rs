//! The metadata section. Long lists and strings are skipped, not kept.

use std::io::{BufRead, Seek};

use super::HeaderError;
use super::fields::Fields;
use super::tokens::TokenList;
use crate::format::error::within;
use crate::format::{Metadata, SpecialToken, Value};

const STRING: u32 = 8;
const ARRAY: u32 = 9;

const MAX_LIST_ITEMS: u64 = 1 << 24;
const MAX_NESTING: u64 = 8;
const MAX_KEPT_VALUES: u64 = 1 << 21;

/// Lists up to this long are kept whole, which covers every per-layer array.
const WHOLE_LIST_ITEMS: u64 = 1024;
const SAMPLE_ITEMS: u64 = 8;
const KEPT_TEXT_BYTES: u64 = 64 << 10;

const TOKEN_LIST_KEY: &str = "tokenizer.ggml.tokens";

pub fn read_metadata(
    fields: &mut Fields<impl BufRead + Seek>,
    count: u64,
) -> Result<(Metadata, Vec<SpecialToken>), HeaderError> {
    let mut reader = ValueReader { fields, kept_values: 0 };
    let mut metadata = Metadata::new();
    let mut tokens = TokenList::default();
    for _ in 0..count {
        let key = reader.fields.name()?;
        let kind = reader.fields.u32()?;
        let value = if key == TOKEN_LIST_KEY && kind == ARRAY {
            reader.token_list(&mut tokens)?
        } else {
            reader.value(kind, 0)?
        };
        if metadata.contains_key(&key) {
            return Err(HeaderError::Damaged(format!("the key \"{key}\" appears twice")));
        }
        metadata.insert(key, value);
    }
    let special = tokens.special_tokens(fields, &metadata)?;
    Ok((metadata, special))
}

struct ValueReader<'a, R> {
    fields: &'a mut Fields<R>,
    kept_values: u64,
}

impl<R: BufRead + Seek> ValueReader<'_, R> {
    fn value(&mut self, kind: u32, depth: u64) -> Result<Value, HeaderError> {
        self.kept_values = within(self.kept_values + 1, "metadata values", MAX_KEPT_VALUES)?;
        let fields = &mut *self.fields;
        Ok(match kind {
            0 => Value::Integer(u8::from_le_bytes(fields.bytes()?).into()),
            1 => Value::Integer(i8::from_le_bytes(fields.bytes()?).into()),
            2 => Value::Integer(u16::from_le_bytes(fields.bytes()?).into()),
            3 => Value::Integer(i16::from_le_bytes(fields.bytes()?).into()),
            4 => Value::Integer(fields.u32()?.into()),
            5 => Value::Integer(i32::from_le_bytes(fields.bytes()?).into()),
            6 => Value::Float(f32::from_le_bytes(fields.bytes()?).into()),
            7 => Value::Bool(fields.bytes()? != [0]),
            STRING => Value::Text(fields.text(KEPT_TEXT_BYTES)?),
            ARRAY => {
                let (kind, length) = self.list_start()?;
                self.list(kind, length, depth + 1)?
            }
            10 => Value::Integer(fields.u64()?.into()),
            11 => Value::Integer(i64::from_le_bytes(fields.bytes()?).into()),
            12 => Value::Float(f64::from_le_bytes(fields.bytes()?)),
            _ => return Err(HeaderError::Damaged(format!("a value has the unknown type {kind}"))),
        })
    }

    fn list_start(&mut self) -> Result<(u32, u64), HeaderError> {
        Ok((self.fields.u32()?, self.fields.count("items in a list", MAX_LIST_ITEMS)?))
    }

    fn list(&mut self, kind: u32, length: u64, depth: u64) -> Result<Value, HeaderError> {
        within(depth, "levels of nested lists", MAX_NESTING)?;
        let kept = if length <= WHOLE_LIST_ITEMS { length } else { SAMPLE_ITEMS };
        let items = (0..kept).map(|_| self.value(kind, depth)).collect::<Result<_, _>>()?;
        let rest = length - kept;
        match kind {
            0 | 1 | 7 => self.fields.skip(rest)?,
            2 | 3 => self.fields.skip(rest * 2)?,
            4..=6 => self.fields.skip(rest * 4)?,
            10..=12 => self.fields.skip(rest * 8)?,
            STRING => self.fields.skip_strings(rest)?,
            _ => (0..rest).try_for_each(|_| self.value(kind, depth).map(drop))?,
        }
        Ok(Value::List { length, items })
    }

    fn token_list(&mut self, tokens: &mut TokenList) -> Result<Value, HeaderError> {
        let (kind, length) = self.list_start()?;
        if kind != STRING {
            return self.list(kind, length, 1);
        }
        *tokens = TokenList::skim(self.fields, length)?;
        let items = tokens.texts(self.fields, 0..SAMPLE_ITEMS)?.into_values().map(Value::Text).collect();
        Ok(Value::List { length, items })
    }
}
