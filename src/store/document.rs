//! The text of a stored file: a format version, and content in that version.

use std::borrow::Cow;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub struct Document<'a> {
    text: Cow<'a, str>,
    version: u32,
}

/// What is wrong with a file, and where.
#[derive(Debug)]
pub struct Mistake {
    pub line: usize,
    pub problem: String,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Envelope<T> {
    version: u32,
    content: T,
}

/// All that can be known of a file from any release.
#[derive(Deserialize)]
struct VersionOnly {
    version: u32,
}

impl<'a> Document<'a> {
    /// Text whose version cannot be read counts as version `current`, where reading its content finds the mistake.
    pub(super) fn decode(bytes: &'a [u8], current: u32) -> Result<Self, Mistake> {
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
        if is_malformed {
            let line = text.lines().take_while(|line| !line.contains(char::REPLACEMENT_CHARACTER)).count() + 1;
            return Err(Mistake { line, problem: "this is not UTF-8 text".to_owned() });
        }
        let version = ron::from_str(&text).map_or(current, |VersionOnly { version }| version);
        Ok(Self { text, version })
    }

    pub(super) fn version(&self) -> u32 {
        self.version
    }

    pub(super) fn content<T: DeserializeOwned>(&self) -> Result<T, Mistake> {
        match dialect().from_str::<Envelope<T>>(&self.text) {
            Ok(envelope) => Ok(envelope.content),
            Err(error) => {
                let problem = self.about_number(&error).unwrap_or_else(|| error.code.to_string());
                Err(Mistake { line: error.span.end.line, problem })
            }
        }
    }

    /// The parser only says which token it expected, where a number has a decimal comma or must be whole.
    fn about_number(&self, error: &ron::error::SpannedError) -> Option<String> {
        let line = self.text.lines().nth(error.span.end.line.checked_sub(1)?)?;
        let place = line.char_indices().nth(error.span.end.col.saturating_sub(1)).map_or(line.len(), |(at, _)| at);
        let is_of_number = |c: char| c.is_ascii_digit() || ".,".contains(c);
        let start = line[..place].trim_end_matches(is_of_number).len();
        let number = line[start..].split(|c| !is_of_number(c)).next()?.trim_matches(',');
        match error.code {
            ron::Error::Message(_) => None,
            _ if number.contains(',') && !number.contains('.') => {
                Some(format!("{number} has a decimal comma; write a point, as in {}", number.replace(',', ".")))
            }
            _ if number.contains('.') => Some(format!("{number} has decimals, where a whole number is needed")),
            _ => None,
        }
    }
}

pub(super) fn to_text<T: Serialize>(version: u32, content: &T) -> Result<String, ron::Error> {
    let style = ron::ser::PrettyConfig::new().new_line("\n");
    Ok(dialect().to_string_pretty(&Envelope { version, content }, style)? + "\n")
}

/// People write `bandwidth: 936`, without `Some`.
fn dialect() -> ron::Options {
    ron::Options::default().with_default_extension(ron::extensions::Extensions::IMPLICIT_SOME)
}
