//! Keys and tokens. One is a [`Secret`] from the moment that it is parsed, so no report or stored file can leak it by
//! forgetting to filter: the type has no `Display` and no `Serialize`.

use std::fmt;
use std::sync::Arc;

use url::Url;

/// What reports and stored files hold in a secret's place.
pub const HIDDEN: &str = "HIDDEN";

/// A name is a secret's if its last word ends like this, as `--apikey` and `HF_TOKEN` do,
const ENDINGS: [&str; 8] = ["key", "keys", "token", "auth", "authorization", "credentials", "credential", "passcode"];
/// or if its last word is one of these,
const LAST_WORDS: [&str; 8] = ["code", "pass", "pw", "pwd", "pat", "bearer", "cookie", "signature"];
/// or if it holds one of these anywhere. A list of MCP servers has their variables in it.
const ANYWHERE: [&str; 6] = ["password", "passwd", "passphrase", "secret", "apikey", "serversjson"];
/// Last words that only say what form the value has.
const FORMS: [&str; 4] = ["id", "value", "header", "string"];
/// Last words of a name whose value only says where the secret is.
const PLACES: [&str; 5] = ["file", "keyfile", "path", "dir", "env"];
/// A tokenizer's tokens are no secret.
const SPECIAL_TOKENS: [&str; 4] = ["bos", "eos", "pad", "unk"];
/// How the keys of Hugging Face, OpenAI and GitHub start.
const KEY_STARTS: [&str; 3] = ["hf_", "sk-", "ghp_"];
const SHORTEST_KEY: usize = 20;

/// Its text is missing where it came from a stored file or a report.
#[derive(Clone, PartialEq, Eq)]
pub struct Secret(Option<Arc<str>>);

/// One word of a command. Any secret is its end, as in `HF_TOKEN=…`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Argument {
    public: String,
    secret: Option<Secret>,
}

impl Secret {
    fn new(text: &str) -> Self {
        // A guide's placeholder, such as <KEY>, would be a key that everybody knows.
        let is_placeholder = text == HIDDEN || (text.starts_with('<') && text.ends_with('>'));
        Self((!is_placeholder).then(|| text.into()))
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(HIDDEN)
    }
}

impl Argument {
    /// A flag or a variable's name, and the values that follow it, as someone typed them.
    pub fn flag_and_values<'a>(flag: &'a str, values: impl IntoIterator<Item = &'a str>) -> Vec<Self> {
        let is_secret = is_secret_name(flag);
        let value = |text| if is_secret { Self::split_at(text, 0) } else { Self::typed(text) };
        [Self::typed(flag)].into_iter().chain(values.into_iter().map(value)).collect()
    }

    /// Words as someone typed them, where it is not known how many values each flag takes.
    pub fn all_typed<S: AsRef<str>>(words: &[S]) -> Vec<Self> {
        let mut flag = "";
        let argument = |word| {
            let (before, word): (&str, &str) = (flag, word);
            let is_value = is_secret_name(before) && !word.starts_with("--");
            flag = if is_value || !word.starts_with('-') { "" } else { word };
            if is_value { Self::split_at(word, 0) } else { Self::typed(word) }
        };
        words.iter().map(AsRef::as_ref).map(argument).collect()
    }

    /// A word that may carry a secret within it: after a name, in a link, or as a key of a well-known form.
    pub fn typed(word: &str) -> Self {
        let is_key = word.len() >= SHORTEST_KEY
            && KEY_STARTS.iter().any(|start| word.starts_with(start))
            && word.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
        let has_password = Url::parse(word).is_ok_and(|url| url.password().is_some());
        match value_after_secret_name(word) {
            _ if is_key || has_password || word.trim_matches(['<', '>']) == HIDDEN => Self::split_at(word, 0),
            Some(start) => Self::split_at(word, start),
            None => word.into(),
        }
    }

    pub fn is_secret(&self) -> bool {
        self.secret.is_some()
    }

    /// Its secret has to be given again.
    pub fn is_withheld(&self) -> bool {
        self.secret.as_ref().is_some_and(|secret| secret.0.is_none())
    }

    pub fn withhold_secret(&mut self) {
        self.secret.iter_mut().for_each(|secret| secret.0 = None);
    }

    /// All of it, or what comes before its secret.
    pub(super) fn public_part(&self) -> &str {
        &self.public
    }

    /// Only for the clipboard and for a program that is started. `None` where the secret is withheld.
    pub(super) fn reveal(&self) -> Option<String> {
        let secret = self.secret.as_ref().map_or(Some(""), |secret| secret.0.as_deref());
        Some(format!("{}{}", self.public, secret?))
    }

    fn split_at(word: &str, start: usize) -> Self {
        Self { public: word[..start].to_owned(), secret: Some(Secret::new(&word[start..])) }
    }
}

/// With [`HIDDEN`] for any secret.
impl fmt::Display for Argument {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.public, if self.is_secret() { HIDDEN } else { "" })
    }
}

/// For words that willfit made, and values of settings.
impl From<String> for Argument {
    fn from(public: String) -> Self {
        Self { public, secret: None }
    }
}

impl From<&str> for Argument {
    fn from(public: &str) -> Self {
        public.to_owned().into()
    }
}

/// Whether a flag or variable of this name holds a secret, whatever its dashes, underscores and letter case.
pub fn is_secret_name(name: &str) -> bool {
    if !name.chars().all(is_name_character) {
        return false;
    }
    let name = name.to_ascii_lowercase();
    let words = name.split(['-', '_', '.']).map(|word| word.trim_end_matches(|c: char| c.is_ascii_digit()));
    let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
    let Some(last) = words.iter().rfind(|word| !FORMS.contains(word)) else { return false };
    let is_named = ENDINGS.iter().any(|ending| last.ends_with(ending))
        || LAST_WORDS.contains(last)
        || ANYWHERE.iter().any(|part| words.concat().contains(part));
    is_named && !PLACES.contains(last) && !words.iter().any(|word| SPECIAL_TOKENS.contains(word))
}

fn is_name_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || "-_.".contains(c)
}

/// Where the value starts in `NAME=VALUE` or `"name": "value"` anywhere, or in a leading `--flag value` or
/// `Header: value`. Words of a sentence, such as a prompt, are left alone.
fn value_after_secret_name(word: &str) -> Option<usize> {
    let mut start = 0;
    for piece in word.split_inclusive(|c| !is_name_character(c)) {
        let name = piece.trim_end_matches(|c| !is_name_character(c));
        let rest = &word[start + name.len()..];
        let is_header = start == 0 && (name.contains('-') || name.eq_ignore_ascii_case("authorization"));
        let joints = [("=", true), ("\":", true), (":", is_header), (" ", is_header && name.starts_with('-'))];
        let joint = joints.into_iter().find(|(joint, applies)| *applies && rest.starts_with(joint));
        if let Some((joint, _)) = joint.filter(|(joint, _)| rest.len() > joint.len() && is_secret_name(name)) {
            return Some(start + name.len() + joint.len());
        }
        start += piece.len();
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_known_under_any_spelling_of_its_name() {
        let secret = "--api-key --api_key --apikey -apiKey --API-KEY --proxy_token HF_TOKEN hf_token_2 --gradio-auth \
            AWS_ACCESS_KEY_ID --client-secret-value --db-pass --connect-code --mcp-servers-json --auth-header";
        let plain = "--api-key-file --ssl-keyfile --max-tokens --eos-token --unicode --gradio-auth-path --port -t";
        assert_eq!(secret.split_whitespace().find(|name| !is_secret_name(name)), None);
        assert_eq!(plain.split_whitespace().find(|name| is_secret_name(name)), None);
    }

    #[test]
    fn a_secret_within_a_word_is_hidden_and_can_be_revealed() {
        for (word, shown) in [
            ("HF_TOKEN=sesame", "HF_TOKEN=HIDDEN"),
            ("--api-key sesame", "--api-key HIDDEN"),
            ("Authorization: Bearer sesame", "Authorization:HIDDEN"),
            (r#"{"theme":"dark","apiKey":"sesame"}"#, r#"{"theme":"dark","apiKey":HIDDEN"#),
            ("https://host/a?token=sesame", "https://host/a?token=HIDDEN"),
            ("http://me:sesame@host", "HIDDEN"),
            ("hf_sesamesesamesesamesesame", "HIDDEN"),
            ("a secret: the key to the garden", "a secret: the key to the garden"),
        ] {
            let argument = Argument::typed(word);
            assert_eq!((argument.to_string().as_str(), argument.reveal().as_deref()), (shown, Some(word)));
            assert!(!format!("{argument:?}").contains("sesame"));
        }
    }

    #[test]
    fn what_was_hidden_is_not_taken_for_the_key() {
        let words = Argument::all_typed(&["--api-key", "HIDDEN", "A_TOKEN=<HIDDEN>", "--port", "1"]);
        assert_eq!(words.iter().map(Argument::is_withheld).collect::<Vec<_>>(), [false, true, true, false, false]);
    }
}
