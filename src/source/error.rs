//! Why a server gave nothing, in words that say what to do about it. No message holds more of an address than its host.

use std::error::Error;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FetchError {
    #[error("cancelled")]
    Cancelled,
    #[error("this model is gated; accept its terms on its page, then give an access token ({0})")]
    Gated(&'static str),
    #[error("the repository does not exist, or is private or gated; check the name, or give an access token ({0})")]
    MissingOrPrivate(&'static str),
    #[error(
        "the hub rejected the access token as stale, and without it the repository is private or gated; make a new one ({0}), accept its terms if it has any, and check the name"
    )]
    BadToken(&'static str),
    #[error("the access token lacks permission for this repository; give it read access, or use another ({0})")]
    WeakToken(&'static str),
    #[error("{host} refused access (status {status}); the link may have expired or need a sign-in, so get a new one")]
    Refused { host: String, status: u16 },
    #[error("the repository has no such branch or revision; check the link")]
    MissingRevision,
    #[error("{0} has no such file or model; check the name and its letter case")]
    Missing(String),
    #[error("the hub's transfer limit is reached; try again later, or use another account's access token")]
    TransferLimit,
    #[error("{host} is rate-limiting requests; try again in {seconds} s, or give an access token for a higher limit")]
    RateLimited { host: String, seconds: u64 },
    #[error("{host} is failing (status {status}); try again later")]
    Failing { host: String, status: u16 },
    #[error("cannot reach {host} ({cause}); check the address, your connection and your proxy")]
    Unreachable { host: String, cause: String },
    #[error("{0} stopped answering; try again, or allow more seconds with WILLFIT_TIMEOUT")]
    Stalled(String),
    #[error(
        "{0} sends too slowly to wait for, and timed out; try again, use a mirror, or allow more seconds with WILLFIT_TIMEOUT"
    )]
    TooSlow(String),
    #[error("HF_HUB_OFFLINE is set, and this was not read before; unset it to go online")]
    Offline,
    #[error("{0} redirects in a loop; check the address, or use another mirror")]
    RedirectLoop(String),
    #[error("the server sent a web page, perhaps to sign in; sign in to your network, or use the file's download link")]
    WebPage,
    #[error("the file changed on the server while it was read; try again")]
    Changed,
    #[error("{host} sent {what}; check the address, or use another mirror")]
    Unexpected { host: String, what: String },
    #[error("{0} is not a web address; set it to one like https://example.org, or unset it")]
    Endpoint(&'static str),
    #[error("cannot set up a connection ({0}); check the system's certificates and proxy")]
    Client(String),
}

impl FetchError {
    /// Whether a token that is typed in could help.
    pub fn wants_token(&self) -> bool {
        matches!(self, Self::Gated(_) | Self::MissingOrPrivate(_) | Self::BadToken(_) | Self::WeakToken(_))
    }

    /// Whether the server said nothing about the file, so that a stored copy may stand in.
    pub(super) fn is_outage(&self) -> bool {
        self.is_transient() || matches!(self, Self::Offline | Self::Stalled(_) | Self::TooSlow(_))
    }

    pub(super) fn is_transient(&self) -> bool {
        matches!(self, Self::RateLimited { .. } | Self::Failing { .. } | Self::Unreachable { .. })
    }

    pub fn unexpected(url: &url::Url, what: impl Into<String>) -> Self {
        Self::Unexpected { host: host(url), what: what.into() }
    }

    pub(super) fn of_transport(url: &url::Url, error: reqwest::Error) -> Self {
        if error.is_timeout() {
            return Self::Stalled(host(url));
        }
        Self::Unreachable { host: host(url), cause: root_cause(error) }
    }
}

pub(super) fn host(url: &url::Url) -> String {
    url.host_str().unwrap_or("the server").to_owned()
}

pub(super) fn root_cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn Error), |&error| error.source());
    causes.last().map(ToString::to_string).unwrap_or_default()
}
