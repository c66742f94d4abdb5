//! Shell lines in and out, whatever program they start. Nothing here runs or expands anything.

mod compose;
mod container;
mod launch;
mod line;
mod process;
mod secret;
mod split;
mod unit;

pub use launch::{KeyFile, Launch, LaunchFile, Step};
pub use line::{MAX_LINE_BYTES, ShellError, ShellLine};
pub use process::Redactor;
pub use secret::{Argument, HIDDEN, is_secret_name};
pub use unit::is_unit;

/// What typesetting makes of hyphens.
pub const DASHES: [char; 6] = ['‐', '‑', '‒', '–', '—', '−'];

/// PowerShell ends a single-quoted string at any of these.
const APOSTROPHES: [char; 5] = ['\'', '‘', '’', '‚', '‛'];

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, serde::Serialize, serde::Deserialize)]
#[value(rename_all = "lower")]
pub enum Shell {
    Posix,
    PowerShell,
}

impl Default for Shell {
    fn default() -> Self {
        if cfg!(windows) { Self::PowerShell } else { Self::Posix }
    }
}

impl Shell {
    pub const ALL: [Self; 2] = [Self::Posix, Self::PowerShell];

    pub fn label(self) -> &'static str {
        match self {
            Self::Posix => "POSIX shell",
            Self::PowerShell => "PowerShell",
        }
    }

    /// The two shells' lines never quote different words alike, so a pasted line need not say which it is for.
    pub fn join(self, words: &[String]) -> String {
        words.iter().map(|word| self.quote(word)).collect::<Vec<_>>().join(" ")
    }

    fn quote(self, word: &str) -> String {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "+-./:_".contains(c);
        // PowerShell takes such a word for a parameter of its own, and cuts it in two.
        let is_cut = self == Self::PowerShell && word.starts_with('-') && word.contains(['.', ':']);
        if !word.is_empty() && word.chars().all(is_plain) && !is_cut {
            return word.to_owned();
        }
        self.in_quotes(word)
    }

    fn in_quotes(self, word: &str) -> String {
        let escaped = word.chars().map(|c| match self {
            _ if !APOSTROPHES.contains(&c) => c.to_string(),
            Self::Posix => format!("'\\{c}'"),
            Self::PowerShell => format!("{c}{c}"),
        });
        format!("'{}'", escaped.collect::<String>())
    }
}
