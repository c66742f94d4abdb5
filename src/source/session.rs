//! Asking a server: redirects, the token, retries, and what each refusal means.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use serde::Serialize;
use serde::de::DeserializeOwned;
use url::Url;

use super::cache::Cache;
use super::error::host;
use super::reply::{CANCEL_CHECK, Reply};
use super::{FetchError, Hub, Reading, Token};
use crate::warning::{Warning, WarningCode};

const MAX_REDIRECTS: usize = 20;
pub(super) const MAX_RETRIES: u32 = 2;
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_WAIT: Duration = Duration::from_secs(60);
const MAX_DOCUMENT_BYTES: usize = 16 << 20;

/// Requests on behalf of one hub.
pub struct Session<'a> {
    pub(super) reading: &'a Reading,
    pub(super) cache: Cache,
    pub endpoint: Url,
    hub: Hub,
    token: Option<Token>,
    /// The hub has rejected the token, which is not sent again.
    is_token_stale: AtomicBool,
}

impl<'a> Session<'a> {
    pub fn new(hub: Hub, reading: &'a Reading) -> Result<Self, FetchError> {
        let network = &reading.network;
        let typed = reading.token.clone().filter(|_| hub == Hub::HuggingFace);
        let token = typed.or_else(|| network.stored_token(hub));
        let (cache, endpoint) = (Cache::new(network.cache_folder()), network.endpoint(hub)?);
        Ok(Self { reading, cache, endpoint, hub, token, is_token_stale: AtomicBool::new(false) })
    }

    /// For something that could be read without the token.
    pub fn stale_token_warning(&self) -> Option<Warning> {
        let message = format!(
            "The hub rejected your access token as stale, so this was read without it. Make a new one or remove it ({}), or the runtime's download may fail.",
            self.token_source()
        );
        self.is_token_stale.load(Ordering::Relaxed).then(|| Warning::new(WarningCode::StaleToken, message))
    }

    fn token_source(&self) -> &'static str {
        if self.hub == Hub::HuggingFace { "HF_TOKEN, or `hf auth login`" } else { "MODELSCOPE_API_TOKEN" }
    }

    /// Scheme, host and port must all match: storage hosts share the hub's domain.
    pub fn is_on_hub(&self, url: &Url) -> bool {
        url.origin() == self.endpoint.origin()
    }

    /// An address on the hub. Each part is encoded whole, slashes included.
    pub fn address<'p>(&self, parts: impl IntoIterator<Item = &'p str>) -> Url {
        let mut url = self.endpoint.clone();
        if let Ok(mut path) = url.path_segments_mut() {
            path.pop_if_empty().extend(parts.into_iter().filter(|part| !part.is_empty()));
        }
        url
    }

    pub fn json<T: DeserializeOwned>(&self, url: &Url) -> Result<(T, Reply), FetchError> {
        let reply = self.get(url, None)?;
        let mut body = Vec::new();
        while let Some(chunk) = reply.chunk(self.reading)? {
            body.extend(chunk);
            if body.len() > MAX_DOCUMENT_BYTES {
                return Err(FetchError::unexpected(url, "a list that is too long"));
            }
        }
        match serde_json::from_slice(&body) {
            Ok(document) => Ok((document, reply)),
            Err(_) if body.trim_ascii_start().starts_with(b"<") => Err(FetchError::WebPage),
            Err(_) => Err(FetchError::unexpected(url, "something other than the list that was asked for")),
        }
    }

    /// The page that follows the one at `url`. It is always on the hub, wherever the reply points.
    pub fn page_after(&self, url: &Url, reply: &Reply) -> Option<Url> {
        let next = reply.next_page()?;
        if self.is_on_hub(&next) {
            return Some(next);
        }
        // Mirrors pass on the hub's own link, of which only the cursor is needed.
        let mut on_mirror = url.clone();
        on_mirror.set_query(next.query());
        Some(on_mirror)
    }

    /// What `fetch` gives or, in an outage, what it gave last time for this address.
    pub fn remembered<T: Serialize + DeserializeOwned>(
        &self,
        url: &Url,
        fetch: impl FnOnce() -> Result<T, FetchError>,
    ) -> Result<T, FetchError> {
        match fetch() {
            Ok(fresh) => {
                self.cache.store(url, &fresh, &[]);
                Ok(fresh)
            }
            Err(error) if error.is_outage() => self.cache.load(url).map(|(stored, _)| stored).ok_or(error),
            Err(error) => Err(error),
        }
    }

    /// A success, or status 416.
    pub(super) fn get(&self, url: &Url, range: Option<&Range<u64>>) -> Result<Reply, FetchError> {
        if self.reading.network.is_offline(self.hub) && self.is_on_hub(url) {
            return Err(FetchError::Offline);
        }
        let mut retries = 0;
        loop {
            let (error, asked_wait) = match self.follow(url, range) {
                Ok(reply) if matches!(reply.status, 200..300 | 416) => return Ok(reply),
                Ok(reply) => (self.refusal(&reply), reply.asked_wait()),
                Err(error) => (error, None),
            };
            let wait = asked_wait.unwrap_or(FIRST_PAUSE * 3_u32.pow(retries));
            let is_last_try = retries == MAX_RETRIES || self.reading.network.is_impatient;
            if !error.is_transient() || is_last_try || wait > LONGEST_WAIT {
                return Err(error);
            }
            let is_limited = matches!(error, FetchError::RateLimited { .. });
            self.pause(if is_limited { "Rate-limited" } else { "No answer" }, wait);
            retries += 1;
        }
    }

    fn pause(&self, reason: &str, wait: Duration) {
        let end = Instant::now() + wait;
        while let Some(left) = end.checked_duration_since(Instant::now())
            && !self.reading.cancel.is_requested()
        {
            self.reading.progress.set_wait(Some(format!("{reason}, trying again in {} s", left.as_secs() + 1)));
            std::thread::sleep(left.min(CANCEL_CHECK));
        }
        self.reading.progress.set_wait(None);
    }

    fn follow(&self, start: &Url, range: Option<&Range<u64>>) -> Result<Reply, FetchError> {
        let mut url = start.clone();
        for _ in 0..=MAX_REDIRECTS {
            let is_trusted = self.is_on_hub(&url) && !self.is_token_stale.load(Ordering::Relaxed);
            let token = self.token.as_ref().filter(|_| is_trusted);
            let mut reply = self.send(&url, range, token)?;
            // The hub refuses a stale token even for what anyone may read.
            if reply.status == 401 && token.is_some() {
                self.is_token_stale.store(true, Ordering::Relaxed);
                reply = self.send(&url, range, None)?;
            }
            if !matches!(reply.status, 301..=303 | 307 | 308) {
                return Ok(reply);
            }
            let location = reply.headers.get("location").map(|value| String::from_utf8_lossy(value.as_bytes()));
            let next = location.and_then(|location| url.join(&location).ok());
            url = (next.filter(|next| matches!(next.scheme(), "http" | "https")))
                .ok_or_else(|| FetchError::unexpected(&url, "a redirect that leads nowhere"))?;
        }
        Err(FetchError::RedirectLoop(host(start)))
    }

    fn send(&self, url: &Url, range: Option<&Range<u64>>, token: Option<&Token>) -> Result<Reply, FetchError> {
        if self.reading.cancel.is_requested() {
            return Err(FetchError::Cancelled);
        }
        let mut request = self.reading.network.client()?.get(url.clone()).header("accept-encoding", "identity");
        if let Some(range) = range {
            request = request.header("range", format!("bytes={}-{}", range.start, range.end - 1));
        } else if self.hub == Hub::Ollama {
            request = request.header("accept", "application/vnd.docker.distribution.manifest.v2+json");
        }
        if let Some(token) = token {
            request = request.bearer_auth(token.reveal());
            if self.hub != Hub::HuggingFace {
                request = request.header("cookie", format!("m_session_id={}", token.reveal()));
            }
        }
        Reply::to(request, url, self.reading)
    }

    fn refusal(&self, reply: &Reply) -> FetchError {
        let (host, status) = (host(&reply.url), reply.status);
        let remedy = self.token_source();
        let takes_token = self.hub != Hub::Ollama && self.is_on_hub(&reply.url);
        let is_stale = takes_token && self.is_token_stale.load(Ordering::Relaxed);
        match (reply.header("x-error-code").unwrap_or_default(), status) {
            (_, 401 | 403) if is_stale => FetchError::BadToken(remedy),
            ("GatedRepo", _) => FetchError::Gated(remedy),
            ("RevisionNotFound", _) => FetchError::MissingRevision,
            ("EntryNotFound", _) => FetchError::Missing(host),
            ("EgressLimitReached", _) => FetchError::TransferLimit,
            ("RepoNotFound", _) => FetchError::MissingOrPrivate(remedy),
            (_, 403) if takes_token && self.token.is_some() => FetchError::WeakToken(remedy),
            (_, 401 | 403) if takes_token => FetchError::MissingOrPrivate(remedy),
            (_, 401 | 403 | 407) => FetchError::Refused { host, status },
            (_, 404 | 410) => FetchError::Missing(host),
            (_, 429) => FetchError::RateLimited { host, seconds: reply.asked_wait().unwrap_or(LONGEST_WAIT).as_secs() },
            (_, 408 | 500..600) => FetchError::Failing { host, status },
            _ => FetchError::unexpected(&reply.url, format!("status {status}")),
        }
    }
}
