//! One request. It runs on a thread of its own, so that a cancel need not wait for a silent server.

use std::io::Read;
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::time::{Duration, Instant, SystemTime};

use reqwest::blocking::{RequestBuilder, Response};
use reqwest::header::HeaderMap;
use url::Url;

use super::error::host;
use super::{FetchError, Reading};

pub(super) const CANCEL_CHECK: Duration = Duration::from_millis(40);
const CHUNK_BYTES: usize = 64 << 10;
/// A server that sends less than this in the time that it may stay silent is given up.
pub(super) const LEAST_PROGRESS_BYTES: usize = 16 << 10;

type Chunk = Result<Vec<u8>, FetchError>;

/// Dropping it hangs up.
pub struct Reply {
    pub url: Url,
    pub status: u16,
    pub(super) headers: HeaderMap,
    body: Receiver<Chunk>,
}

impl Reply {
    pub(super) fn to(request: RequestBuilder, url: &Url, reading: &Reading) -> Result<Self, FetchError> {
        let (head_sender, head) = sync_channel(1);
        let (body_sender, body) = sync_channel(1);
        let (address, patience) = (url.clone(), reading.network.patience());
        std::thread::spawn(move || match request.send() {
            Ok(response) => {
                if head_sender.send(Ok((response.status().as_u16(), response.headers().clone()))).is_ok() {
                    pass_on(response, &address, patience, &body_sender);
                }
            }
            Err(error) => drop(head_sender.send(Err(FetchError::of_transport(&address, error)))),
        });
        let (status, headers) = receive(&head, reading)?.ok_or_else(|| FetchError::unexpected(url, "no answer"))?;
        Ok(Self { url: url.clone(), status, headers, body })
    }

    /// `None` at the body's end.
    pub(super) fn chunk(&self, reading: &Reading) -> Result<Option<Vec<u8>>, FetchError> {
        Ok(receive(&self.body, reading)?.inspect(|chunk| reading.progress.add_bytes(chunk.len() as u64)))
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        Some(self.headers.get(name)?.to_str().ok()?.trim())
    }

    /// The first byte's place, and the whole file's length.
    pub(super) fn content_range(&self) -> Option<(u64, Option<u64>)> {
        let (range, length) = self.header("content-range")?.split_once('/')?;
        let start = range.trim_start_matches(|c: char| !c.is_ascii_digit()).split_once('-')?.0;
        Some((start.parse().ok()?, length.parse().ok()))
    }

    /// How long the server asks to be left alone.
    pub(super) fn asked_wait(&self) -> Option<Duration> {
        let seconds = |text: &str| text.parse().ok().map(Duration::from_secs);
        let until = |date| httpdate::parse_http_date(date).ok()?.duration_since(SystemTime::now()).ok();
        let reset = || self.rate_limit("t=").filter(|_| self.status == 429).map(Duration::from_secs);
        self.header("retry-after").and_then(|text| seconds(text).or_else(|| until(text))).or_else(reset)
    }

    /// The refusal that one more request would get, if this one was the last that the rate limit allows.
    pub fn used_up_limit(&self) -> Option<FetchError> {
        let seconds = self.rate_limit("t=").filter(|_| self.rate_limit("r=") == Some(0))?;
        Some(FetchError::RateLimited { host: host(&self.url), seconds })
    }

    /// In the `RateLimit` header, `r` is the requests left and `t` the seconds until there are more.
    fn rate_limit(&self, parameter: &str) -> Option<u64> {
        self.header("ratelimit")?.split([';', ',']).find_map(|part| part.trim().strip_prefix(parameter)?.parse().ok())
    }

    pub(super) fn next_page(&self) -> Option<Url> {
        let is_next = |link: &&str| link.contains("rel=\"next\"") || link.contains("rel=next");
        self.url.join(self.header("link")?.split('<').find(is_next)?.split_once('>')?.0).ok()
    }
}

fn pass_on(mut response: Response, url: &Url, patience: Duration, sender: &SyncSender<Chunk>) {
    let mut buffer = vec![0; CHUNK_BYTES];
    // Since the last real progress. Time in which the reader was busy does not count.
    let (mut waited, mut received) = (Duration::ZERO, 0);
    loop {
        let start = Instant::now();
        let read = response.read(&mut buffer);
        (waited, received) = (waited + start.elapsed(), received + read.as_ref().map_or(0, |count| *count));
        if received >= LEAST_PROGRESS_BYTES {
            (waited, received) = (Duration::ZERO, 0);
        }
        let chunk = match read {
            Ok(0) => return,
            Ok(_) if waited > patience => Err(FetchError::TooSlow(host(url))),
            Ok(count) => Ok(buffer[..count].to_vec()),
            Err(error) => Err(match error.downcast::<reqwest::Error>() {
                Ok(error) => FetchError::of_transport(url, error),
                Err(error) => FetchError::Unreachable { host: host(url), cause: error.kind().to_string() },
            }),
        };
        let has_failed = chunk.is_err();
        if sender.send(chunk).is_err() || has_failed {
            return;
        }
    }
}

fn receive<T>(receiver: &Receiver<Result<T, FetchError>>, reading: &Reading) -> Result<Option<T>, FetchError> {
    while !reading.cancel.is_requested() {
        match receiver.recv_timeout(CANCEL_CHECK) {
            Ok(received) => return received.map(Some),
            Err(RecvTimeoutError::Disconnected) => return Ok(None),
            Err(RecvTimeoutError::Timeout) => {}
        }
    }
    Err(FetchError::Cancelled)
}
