//! Text that comes from users and files.

use std::borrow::Cow;
use std::io;
use std::path::Path;

use crate::units::format_size;

/// UTF-8, unless a byte-order mark says otherwise.
pub fn decoded(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// Some captures end their lines with a carriage return alone.
pub fn with_line_feeds(text: &str) -> Cow<'_, str> {
    if text.contains('\n') || !text.contains('\r') { text.into() } else { text.replace('\r', "\n").into() }
}

/// Web pages and mail keep their layout with no-break spaces.
pub fn with_plain_spaces(text: &str) -> Cow<'_, str> {
    if text.contains('\u{a0}') { text.replace('\u{a0}', " ").into() } else { text.into() }
}

/// What Markdown sets between two of `mark`, without the name of its language.
pub fn code_between(mark: &str, text: &str) -> String {
    let is_language = |line: &str| line.trim_end().chars().all(|c| c.is_ascii_alphanumeric());
    let blocks = text.split(mark).skip(1).step_by(2);
    let code =
        blocks.map(|block| block.split_once('\n').filter(|(first, _)| is_language(first)).map_or(block, |it| it.1));
    code.collect::<Vec<_>>().join("\n")
}

/// A pipe or a device is refused, as reading it could wait for ever.
pub fn read_small_file(path: &Path, most_bytes: u64) -> io::Result<Vec<u8>> {
    let facts = path.metadata()?;
    if !facts.is_file() || facts.len() > most_bytes {
        return Err(io::Error::other(format!("this is not a plain file of at most {}", format_size(most_bytes))));
    }
    std::fs::read(path)
}

/// Drops the spaces, quotes and byte-order mark that come along when a value is pasted.
pub fn unwrapped(text: &str) -> &str {
    let is_blank = |c: char| c.is_whitespace() || c == '\u{feff}';
    let text = text.trim_matches(is_blank);
    [('"', '"'), ('\'', '\''), ('“', '”'), ('‘', '’')]
        .into_iter()
        .find_map(|(open, close)| text.strip_prefix(open)?.strip_suffix(close))
        .map_or(text, |inner| inner.trim_matches(is_blank))
}

/// Spells out control characters, so that text from a file cannot steer a terminal or break a line.
pub fn printable(text: &str) -> Cow<'_, str> {
    let steers = |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(steers) {
        return text.into();
    }
    text.chars().map(|c| if steers(c) { c.escape_default().to_string() } else { c.to_string() }).collect()
}

/// As [`printable`], for text whose line breaks stay.
pub fn printable_lines(text: &str) -> String {
    text.lines().map(printable).collect::<Vec<_>>().join("\n")
}

/// "a, b, c and 4 more", for lists that may be long.
pub fn abridged_list<T: AsRef<str>>(items: &[T], most: usize) -> String {
    let shown: Vec<&str> = items.iter().take(most).map(AsRef::as_ref).collect();
    match items.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

pub fn is_same_name(one: &str, other: &str) -> bool {
    squeezed(one) == squeezed(other)
}

/// A name without its spacing and letter case.
pub fn squeezed(name: &str) -> String {
    name.split_whitespace().collect::<String>().to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_matching_quotes_are_dropped() {
        assert_eq!(unwrapped("\u{feff} \"my model.gguf\"\r\n"), "my model.gguf");
        assert_eq!(unwrapped("'tis.gguf"), "'tis.gguf");
    }

    #[test]
    fn terminal_escapes_are_spelled_out() {
        assert_eq!(printable("a\x1b[2J\nb é"), "a\\u{1b}[2J\\nb é");
    }
}
