//! GGUF's numbers and strings, in either byte order, read within limits.

use std::io::{self, BufRead, Seek};

use crate::format::error::{HeaderError, within};

const MAX_HEADER_BYTES: u64 = 256 << 20;
const MAX_STRING_BYTES: u64 = 64 << 20;

pub struct Fields<R> {
    reader: R,
    pub position: u64,
    pub big_endian: bool,
    /// Version 1 wrote counts and lengths in 32 bits.
    pub narrow_counts: bool,
}

impl<R: BufRead> Fields<R> {
    pub fn new(reader: R, position: u64) -> Self {
        Self { reader, position, big_endian: false, narrow_counts: false }
    }

    /// The next `N` bytes, least significant first.
    pub fn bytes<const N: usize>(&mut self) -> Result<[u8; N], HeaderError> {
        self.advance(N as u64)?;
        let mut bytes = [0; N];
        self.reader.read_exact(&mut bytes)?;
        if self.big_endian {
            bytes.reverse();
        }
        Ok(bytes)
    }

    pub fn u32(&mut self) -> Result<u32, HeaderError> {
        self.bytes().map(u32::from_le_bytes)
    }

    pub fn u64(&mut self) -> Result<u64, HeaderError> {
        self.bytes().map(u64::from_le_bytes)
    }

    pub fn count(&mut self, what: &'static str, limit: u64) -> Result<u64, HeaderError> {
        let count = if self.narrow_counts { self.u32()?.into() } else { self.u64()? };
        within(count, what, limit)
    }

    pub fn name(&mut self) -> Result<String, HeaderError> {
        let length = self.count("bytes in a name", u16::MAX.into())?;
        self.text_of(length, length)
    }

    /// A string, of which at most `keep` bytes are kept.
    pub fn text(&mut self, keep: u64) -> Result<String, HeaderError> {
        let length = self.string_length()?;
        self.text_of(length, keep)
    }

    pub fn skip_strings(&mut self, mut count: u64) -> Result<(), HeaderError> {
        while count > 0 {
            // A tokenizer is most of a header, so all that lies whole in the buffer is walked in place.
            let buffer = self.reader.fill_buf()?;
            let walked = if self.big_endian || self.narrow_counts { 0 } else { MAX_STRING_BYTES as usize };
            let mut rest = &buffer[..buffer.len().min(walked)];
            let offered = rest.len();
            while count > 0
                && let Some((length, after)) = rest.split_first_chunk()
                && let Some(next) = usize::try_from(u64::from_le_bytes(*length)).ok().and_then(|it| after.get(it..))
            {
                (rest, count) = (next, count - 1);
            }
            let used = offered - rest.len();
            self.reader.consume(used);
            self.advance(used as u64)?;
            if count > 0 {
                let length = self.string_length()?;
                self.skip(length)?;
                count -= 1;
            }
        }
        Ok(())
    }

    /// To a place that has been read before.
    pub fn go_to(&mut self, position: u64) -> Result<(), HeaderError>
    where
        R: Seek,
    {
        self.reader.seek_relative(position as i64 - self.position as i64)?;
        self.position = position;
        Ok(())
    }

    pub fn skip(&mut self, length: u64) -> Result<(), HeaderError> {
        self.stream(length, |_| ())
    }

    pub fn string_length(&mut self) -> Result<u64, HeaderError> {
        self.count("bytes in a string", MAX_STRING_BYTES)
    }

    fn text_of(&mut self, length: u64, keep: u64) -> Result<String, HeaderError> {
        let ellipsis = if length > keep { "…" } else { "" };
        Ok(String::from_utf8_lossy(&self.start_of(length, keep)?).into_owned() + ellipsis)
    }

    fn start_of(&mut self, length: u64, keep: u64) -> Result<Vec<u8>, HeaderError> {
        let mut bytes = Vec::new();
        self.stream(length.min(keep), |chunk| bytes.extend_from_slice(chunk))?;
        self.skip(length.saturating_sub(keep))?;
        Ok(bytes)
    }

    fn stream(&mut self, mut length: u64, mut take: impl FnMut(&[u8])) -> Result<(), HeaderError> {
        self.advance(length)?;
        while length > 0 {
            let available = self.reader.fill_buf()?;
            let taken = available.len().min(length as usize);
            if taken == 0 {
                return Err(io::Error::from(io::ErrorKind::UnexpectedEof).into());
            }
            take(&available[..taken]);
            self.reader.consume(taken);
            length -= taken as u64;
        }
        Ok(())
    }

    fn advance(&mut self, length: u64) -> Result<(), HeaderError> {
        self.position = within(self.position + length, "bytes of header", MAX_HEADER_BYTES)?;
        Ok(())
    }
}
