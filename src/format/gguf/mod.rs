//! Streams a GGUF header, versions 1 to 3 in either byte order, and stops where the weights begin.

mod extent;
mod fields;
mod tokens;
mod values;

use std::io::{BufRead, Read, Seek};

pub use extent::least_header_length;
use fields::Fields;

use super::error::within;
use super::{Header, HeaderError, Metadata, Tensor, TensorType};
use crate::units::{MAX_BYTES, sum};

pub const MAX_TENSORS: u64 = 1 << 18;
const MAX_KEYS: u64 = 1 << 16;
pub(super) const MAX_RANK: u64 = 8;
pub(super) const MAX_TENSOR_ELEMENTS: u64 = 1 << 42;
const DEFAULT_ALIGNMENT: u64 = 32;

/// `file_length`, where known, sizes a last tensor of an unknown type.
pub fn read_header(mut reader: impl BufRead + Seek, file_length: Option<u64>) -> Result<Header, HeaderError> {
    let mut start = Vec::new();
    reader.by_ref().take(4).read_to_end(&mut start)?;
    if start != b"GGUF" {
        reader.take(252).read_to_end(&mut start)?;
        return Err(HeaderError::for_foreign(&start));
    }
    let mut fields = Fields::new(reader, 4);
    let version = read_version(&mut fields)?;
    let tensor_count = fields.count("tensors", MAX_TENSORS)?;
    let key_count = fields.count("metadata keys", MAX_KEYS)?;
    let (metadata, special_tokens) = values::read_metadata(&mut fields, key_count)?;
    let mut placed = (0..tensor_count).map(|_| read_tensor(&mut fields)).collect::<Result<Vec<_>, _>>()?;

    let data_start = fields.position.next_multiple_of(alignment(&metadata)?);
    size_unknown_types(&mut placed, file_length.map(|length| length.saturating_sub(data_start)));
    let data_end = placed.iter().map(|(offset, tensor)| sum([data_start, *offset, tensor.bytes])).max();
    Ok(Header {
        version,
        big_endian: fields.big_endian,
        metadata,
        tensors: placed.into_iter().map(|(_, tensor)| tensor).collect(),
        special_tokens,
        full_length: data_end.unwrap_or(fields.position),
    })
}

/// Nothing but the version's own bytes tells the byte order.
fn read_version(fields: &mut Fields<impl BufRead>) -> Result<u32, HeaderError> {
    let written = fields.u32()?;
    let version = written.min(written.swap_bytes());
    if !(1..=3).contains(&version) {
        return Err(HeaderError::Version(version));
    }
    fields.big_endian = version != written;
    fields.narrow_counts = version == 1;
    Ok(version)
}

/// A tensor with its offset into the data.
fn read_tensor(fields: &mut Fields<impl BufRead>) -> Result<(u64, Tensor), HeaderError> {
    let name = fields.name()?;
    let rank = within(fields.u32()?.into(), "dimensions in a tensor", MAX_RANK)?;
    let dims =
        (0..rank).map(|_| fields.count("elements in a tensor", MAX_TENSOR_ELEMENTS)).collect::<Result<_, _>>()?;
    let mut tensor = Tensor { name, kind: TensorType(fields.u32()?), dims, bytes: 0 };
    let offset = within(fields.u64()?, "bytes before a tensor", MAX_BYTES)?;
    let elements = within(tensor.elements(), "elements in a tensor", MAX_TENSOR_ELEMENTS)?;
    if !tensor.dim(0).is_multiple_of(tensor.kind.block_length()) {
        return Err(HeaderError::Damaged(format!(
            "the rows of \"{}\" are not whole {} blocks",
            tensor.name, tensor.kind
        )));
    }
    tensor.bytes = tensor.kind.bytes_for(elements);
    Ok((offset, tensor))
}

fn alignment(metadata: &Metadata) -> Result<u64, HeaderError> {
    let Some(value) = metadata.get("general.alignment") else {
        return Ok(DEFAULT_ALIGNMENT);
    };
    let usable = value.as_count().filter(|alignment| (1..=u32::MAX.into()).contains(alignment));
    usable.ok_or_else(|| HeaderError::Damaged(format!("its alignment is {value}")))
}

/// A tensor of an unknown type reaches to the next tensor, or to the end of the file.
fn size_unknown_types(placed: &mut [(u64, Tensor)], data_length: Option<u64>) {
    let mut boundaries: Vec<u64> = placed.iter().map(|(offset, _)| *offset).chain(data_length).collect();
    boundaries.sort_unstable();
    for (offset, tensor) in placed.iter_mut().filter(|(_, tensor)| !tensor.kind.is_known()) {
        let next = boundaries.get(boundaries.partition_point(|boundary| boundary <= offset));
        // In a file that ends too early nothing bounds the last tensor, so assume a byte an element.
        tensor.bytes = next.map_or(tensor.elements(), |next| (next - *offset).min(MAX_BYTES));
    }
}
