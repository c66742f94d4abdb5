//! What the one who asks for a source shares with the one who reads it.

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use super::Network;
use crate::cancel::Cancel;
use crate::text::unwrapped;

#[derive(Clone, Debug, Default)]
pub struct Reading {
    pub cancel: Cancel,
    pub progress: Progress,
    /// Typed in for Hugging Face. It wins over one that the hub's tools stored.
    pub token: Option<Token>,
    pub network: Network,
}

/// Clones share their state.
#[derive(Clone, Debug, Default)]
pub struct Progress {
    bytes: Arc<AtomicU64>,
    waiting_for: Arc<Mutex<Option<String>>>,
}

/// An access token, which neither `Debug` nor `Display` can reveal.
#[derive(Clone, PartialEq, Eq)]
pub struct Token(String);

impl Progress {
    pub fn add_bytes(&self, count: u64) {
        self.bytes.fetch_add(count, Ordering::Relaxed);
    }

    pub fn bytes(&self) -> u64 {
        self.bytes.load(Ordering::Relaxed)
    }

    /// Why nothing is arriving, such as "Rate-limited, trying again in 8 s".
    pub fn set_wait(&self, reason: Option<String>) {
        if let Ok(mut waiting_for) = self.waiting_for.lock() {
            *waiting_for = reason;
        }
    }

    pub fn wait(&self) -> Option<String> {
        self.waiting_for.lock().ok()?.clone()
    }
}

impl Token {
    /// `None` for text that is empty, or that could not go into a header.
    pub fn new(text: &str) -> Option<Self> {
        let text = unwrapped(text);
        (!text.is_empty() && text.bytes().all(|byte| byte.is_ascii_graphic())).then(|| Self(text.to_owned()))
    }

    pub fn reveal(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Token(..)")
    }
}
