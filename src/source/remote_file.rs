//! The start of a file on a server, fetched in a few growing ranges as it is read.

use std::io::{self, BufRead, Read, Seek, SeekFrom};
use std::ops::Range;

use serde::{Deserialize, Serialize};
use url::Url;

use super::reply::{LEAST_PROGRESS_BYTES, Reply};
use super::session::MAX_RETRIES;
use super::{FetchError, Session};
use crate::units::MIB;

/// Enough to tell whether a stored header is still the file's.
const CHECK_BYTES: u64 = 16 << 10;
/// Enough to tell a file's start from its middle.
const SIGNATURE_BYTES: usize = 24;
/// Beyond those that made real progress.
const MAX_REQUESTS: usize = 256;

/// Given a file's first bytes, how long its header must at least be.
pub type LeastLength = fn(&[u8]) -> u64;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Version {
    length: Option<u64>,
    etag: Option<String>,
    modified: Option<String>,
}

pub struct RemoteFile<'a> {
    session: &'a Session<'a>,
    url: Url,
    least_length: LeastLength,
    /// Where the redirects ended. It may be signed, and expire.
    resolved: Option<Url>,
    version: Version,
    held: Vec<u8>,
    position: usize,
    /// With the place in the file of its next byte.
    body: Option<(Reply, usize)>,
    asked: Range<u64>,
    requests: usize,
    /// Broken connections since the last one that made real progress.
    breaks: u32,
    has_ended: bool,
    is_stored: bool,
    failure: Option<FetchError>,
    /// Why a stored copy stands in for the server's.
    pub outage: Option<FetchError>,
}

impl<'a> RemoteFile<'a> {
    pub fn open(session: &'a Session<'a>, url: &Url, least_length: LeastLength) -> Result<Self, FetchError> {
        let mut file = Self {
            session,
            url: url.clone(),
            least_length,
            resolved: None,
            version: Version::default(),
            held: Vec::new(),
            position: 0,
            body: None,
            asked: 0..0,
            requests: 0,
            breaks: 0,
            has_ended: false,
            is_stored: false,
            failure: None,
            outage: None,
        };
        let Some((version, stored)) = session.cache.load::<Version>(url) else {
            return file.request(MIB).map(|()| file);
        };
        let is_comparable = version.etag.is_some() || version.modified.is_some();
        match file.request(if is_comparable { CHECK_BYTES } else { MIB }).and_then(|()| file.fetch_more()) {
            Ok(()) => {
                let agrees = file.held.iter().zip(&stored).all(|(fresh, old)| fresh == old);
                if !(is_comparable && agrees && file.version == version) {
                    return Ok(file);
                }
            }
            Err(error) if error.is_outage() => file.outage = Some(error),
            Err(error) => return Err(error),
        }
        Ok(Self { version, held: stored, body: None, is_stored: true, ..file })
    }

    pub fn length(&self) -> Option<u64> {
        self.version.length
    }

    /// What lies behind an error from reading.
    pub fn failure(&self) -> Option<FetchError> {
        self.failure.clone()
    }

    /// Hangs up, and stores what was read.
    pub fn keep(mut self) {
        self.body = None;
        if !self.is_stored {
            self.session.cache.store(&self.url, &self.version, &self.held[..self.position]);
        }
    }

    /// Holds more afterwards, unless the file has ended.
    fn fetch_more(&mut self) -> Result<(), FetchError> {
        let before = self.held.len();
        while self.held.len() == before && !self.has_ended {
            let Some((reply, place)) = &mut self.body else {
                // However soon the header ends, no more is asked for than twice its length and 1 MiB.
                self.request(2 * (self.least_length)(&self.held).max(before as u64) + MIB)?;
                continue;
            };
            match reply.chunk(self.session.reading) {
                Ok(Some(chunk)) => {
                    self.held.extend(chunk.get(before - *place..).unwrap_or_default());
                    *place += chunk.len();
                }
                Ok(None) => {
                    let held = before as u64;
                    let is_whole = self.version.length.map_or(held != self.asked.end, |length| held >= length);
                    self.has_ended = is_whole || held == self.asked.start;
                    self.body = None;
                }
                Err(error) if error.is_transient() => {
                    let has_progressed = before - self.asked.start as usize >= LEAST_PROGRESS_BYTES;
                    self.breaks = if has_progressed { 0 } else { self.breaks + 1 };
                    if self.breaks > MAX_RETRIES {
                        return Err(error);
                    }
                    self.body = None;
                }
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    fn request(&mut self, end: u64) -> Result<(), FetchError> {
        self.requests += 1;
        if self.requests > MAX_REQUESTS + self.held.len() / LEAST_PROGRESS_BYTES {
            return Err(FetchError::unexpected(&self.url, "the file in too many pieces"));
        }
        self.asked = self.held.len() as u64..end;
        let get = |url| self.session.get(url, Some(&self.asked));
        let reply = match self.resolved.as_ref().filter(|resolved| **resolved != self.url).map(get) {
            Some(Err(FetchError::Refused { .. } | FetchError::Missing(_) | FetchError::Unexpected { .. })) | None => {
                get(&self.url)?
            }
            Some(Err(error)) if error.wants_token() => get(&self.url)?,
            Some(reply) => reply?,
        };
        if reply.status == 416 {
            self.has_ended = true;
            return Ok(());
        }
        self.note_version(&reply)?;
        self.resolved = Some(reply.url.clone());
        let place = match reply.content_range() {
            Some((start, _)) if start > self.asked.start => {
                return Err(FetchError::unexpected(&reply.url, "the wrong part of the file"));
            }
            Some((start, _)) => start as usize,
            None => self.place_unlabelled(&reply)?,
        };
        self.body = Some((reply, place));
        Ok(())
    }

    /// Without `Content-Range`, a body is either the range or the whole file. Its first bytes tell which.
    fn place_unlabelled(&mut self, reply: &Reply) -> Result<usize, FetchError> {
        let signature = &self.held[..self.held.len().min(SIGNATURE_BYTES)];
        let mut start = Vec::new();
        while start.len() < signature.len()
            && let Some(chunk) = reply.chunk(self.session.reading)?
        {
            start.extend(chunk);
        }
        let place = if start.starts_with(signature) { 0 } else { self.held.len() };
        self.held.extend(start.get(self.held.len() - place..).unwrap_or_default());
        Ok(place + start.len())
    }

    fn note_version(&mut self, reply: &Reply) -> Result<(), FetchError> {
        let text = |name| reply.header(name).map(str::to_owned);
        let sent = reply.header("content-length").and_then(|length| length.parse().ok());
        let whole = sent.filter(|&sent| reply.status == 200 && self.asked.start == 0 && sent != self.asked.end);
        let length = reply.content_range().map_or(whole, |(_, length)| length);
        let version = Version { length, etag: text("etag"), modified: text("last-modified") };
        if self.held.is_empty() {
            self.version = version;
            return Ok(());
        }
        // Two storage hosts may tag the same file differently.
        let is_same_host = self.resolved.as_ref().is_some_and(|earlier| earlier.origin() == reply.url.origin());
        let is_retagged = is_same_host && version.etag.zip(self.version.etag.clone()).is_some_and(|(a, b)| a != b);
        let is_resized = length.zip(self.version.length).is_some_and(|(a, b)| a != b);
        if is_retagged || is_resized { Err(FetchError::Changed) } else { Ok(()) }
    }
}

impl BufRead for RemoteFile<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.position == self.held.len() {
            self.fetch_more().map_err(|error| io::Error::other(self.failure.insert(error).clone()))?;
        }
        Ok(&self.held[self.position..])
    }

    fn consume(&mut self, count: usize) {
        self.position += count;
    }
}

impl Read for RemoteFile<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}

/// Only within what has been fetched.
impl Seek for RemoteFile<'_> {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        let mut held = io::Cursor::new(&self.held);
        held.set_position(self.position as u64);
        self.position = (held.seek(target)? as usize).min(self.held.len());
        Ok(self.position as u64)
    }
}
