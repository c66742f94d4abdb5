//! What the start of a header reveals about its length.

use std::io::BufRead;

use super::fields::Fields;
use super::{HeaderError, MAX_KEYS, MAX_TENSORS, read_version};

/// No more than the length of the header that begins with `start`.
pub fn least_header_length(start: &[u8]) -> u64 {
    let mut least = 0;
    // The walk ends in an error wherever `start` ends.
    let _ = walk(&mut Fields::new(start.get(4..).unwrap_or_default(), 4), &mut least);
    least
}

fn walk(fields: &mut Fields<impl BufRead>, least: &mut u64) -> Result<(), HeaderError> {
    read_version(fields)?;
    let count_bytes = if fields.narrow_counts { 4 } else { 8 };
    let tensor_bytes = fields.count("tensors", MAX_TENSORS)? * (count_bytes + 16);
    for _ in 0..fields.count("metadata keys", MAX_KEYS)? {
        fields.name()?;
        let (kind, count) = match fields.u32()? {
            9 => (fields.u32()?, fields.count("items in a list", 1 << 24)?),
            kind => (kind, 1),
        };
        let item_bytes = match kind {
            0 | 1 | 7 => 1,
            2 | 3 => 2,
            4..=6 => 4,
            10..=12 => 8,
            8 => count_bytes,
            _ => return Ok(()),
        };
        *least = fields.position + count * item_bytes + tensor_bytes;
        if kind != 8 {
            fields.skip(count * item_bytes)?;
            continue;
        }
        for _ in 0..count {
            let length = fields.string_length()?;
            *least += length;
            fields.skip(length)?;
        }
    }
    Ok(())
}
