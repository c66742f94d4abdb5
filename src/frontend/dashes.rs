//! Web pages and word processors turn a flag's hyphens, one or two, into one dash. Only the tables know which it was.

use super::llama_server;
use crate::settings::Loader;
use crate::shell::DASHES;

/// A word of willfit's own command line. Nothing shows whether it was quoted, so only a known flag is changed.
pub fn retyped(word: &str) -> String {
    if !word.starts_with(|c| c == '-' || DASHES.contains(&c)) || !word.contains(DASHES) {
        return word.to_owned();
    }
    let flag = with_usual_hyphens(&word.replace(DASHES, "-"));
    if is_known(&flag) || flag.parse::<f64>().is_ok() { flag } else { word.to_owned() }
}

/// One hyphen before a short flag or a number, and otherwise two.
pub fn with_usual_hyphens(flag: &str) -> String {
    let short = format!("-{}", flag.trim_start_matches('-'));
    if is_known(&short) || short.parse::<f64>().is_ok() { short } else { format!("-{short}") }
}

fn is_known(flag: &str) -> bool {
    let flag = flag.split('=').next().unwrap_or(flag);
    let has_it = |loader: &Loader| llama_server::DIALECT.value_count(loader, flag).is_some();
    Loader::all().iter().any(has_it)
}
