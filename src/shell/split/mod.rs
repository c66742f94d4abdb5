//! Pasted text to commands of words. It seldom says which shell it is for, and is often a little damaged, so one
//! reading serves POSIX shells, PowerShell and cmd.

mod line_ends;
mod unexpanded;

use super::{APOSTROPHES, DASHES, HIDDEN, ShellError};

const DOUBLE_QUOTES: [char; 4] = ['"', '“', '”', '„'];

#[derive(Clone, Debug, Default)]
pub struct Word {
    pub text: String,
    /// A shell, or the reader of a guide, would have put something else in place of a part of it.
    pub is_unexpanded: bool,
    /// It started with a dash, and two hyphens now stand for that.
    pub had_dash: bool,
}

impl From<&str> for Word {
    fn from(text: &str) -> Self {
        Self { text: text.to_owned(), is_unexpanded: text.contains("${"), had_dash: false }
    }
}

pub fn commands(text: &str) -> Result<Vec<Vec<Word>>, ShellError> {
    let mut splitter = Splitter { rest: text, ..Splitter::default() };
    splitter.skip_line_start();
    while let Some(c) = splitter.next() {
        splitter.take(c)?;
    }
    splitter.end_command();
    Ok(splitter.commands)
}

#[derive(Default)]
struct Splitter<'a> {
    rest: &'a str,
    word: Option<Word>,
    /// Within a word's parentheses, a bar belongs to a regular expression.
    open_groups: usize,
    /// The next word is the target of a redirection.
    skips_word: bool,
    words: Vec<Word>,
    /// One of those words is a flag.
    has_flag: bool,
    commands: Vec<Vec<Word>>,
}

impl Splitter<'_> {
    fn take(&mut self, c: char) -> Result<(), ShellError> {
        let starts_word = self.word.is_none();
        match c {
            '\n' => self.end_line(),
            _ if is_blank(c) => self.end_word(),
            '#' if starts_word => self.skip_to('\n'),
            '\\' | '`' | '^' if self.skip_line_end() => {
                if starts_flag(self.rest) {
                    self.end_word();
                }
            }
            // What is left of a continuation once its line break is lost.
            '\\' | '`' | '^' if starts_word && self.rest.starts_with(is_blank) => {}
            '\\' | '`' | '^' if self.is_before_flag() && !self.is_in_windows_path() => {}
            'M' if starts_word && self.rest.starts_with("ore? ") => self.skip_to(' '),
            '\\' if !self.is_in_windows_path() => self.escape(c, |next| !next.is_alphanumeric() && next != '_'),
            '^' => self.escape(c, |next| "&|<>()^".contains(next)),
            '`' if self.rest.starts_with('#') => {
                self.skip_to('`');
                self.next();
            }
            '`' => self.backtick(),
            '$' | '%' => self.expansion(c),
            '|' if self.open_groups > 0 => self.push(c),
            '|' | '&' | ';' => self.end_command(),
            '<' if self.rest.strip_prefix(HIDDEN).is_some_and(|rest| rest.starts_with('>')) => {
                self.skip_to('>');
                self.next();
                HIDDEN.chars().for_each(|c| self.push(c));
            }
            '<' if let Some(length) = self.placeholder_length() => self.keep_unexpanded(c, length),
            '>' | '<' => self.redirection(),
            _ if DASHES.contains(&c) && self.word.as_ref().is_none_or(|word| is_flag_name(&word.text)) => self.dash(),
            '\'' | '’' if self.is_in_prose() => self.push(c),
            _ if DOUBLE_QUOTES.contains(&c) => self.double_quoted(c)?,
            _ if APOSTROPHES.contains(&c) && (starts_word || !self.is_in_windows_path()) => self.single_quoted(c)?,
            _ => {
                self.open_groups = (self.open_groups + usize::from(c == '(')).saturating_sub(usize::from(c == ')'));
                self.push(c);
            }
        }
        Ok(())
    }

    fn single_quoted(&mut self, opening: char) -> Result<(), ShellError> {
        self.word.get_or_insert_default();
        loop {
            let c = self.next().ok_or(ShellError::OpenQuote(opening))?;
            if !APOSTROPHES.contains(&c) || self.next_if(|next| next == c).is_some() || (opening == '\'' && c != '\'') {
                self.push(c);
                continue;
            }
            // POSIX has to leave the quotes for an apostrophe, and comes back at once.
            let mut ahead = self.rest.chars();
            match (ahead.next(), ahead.next(), ahead.next()) {
                (Some('\\'), Some(escaped), Some('\'')) if APOSTROPHES.contains(&escaped) => {
                    self.rest = ahead.as_str();
                    self.push(escaped);
                }
                _ => return Ok(()),
            }
        }
    }

    fn double_quoted(&mut self, opening: char) -> Result<(), ShellError> {
        self.word.get_or_insert_default();
        loop {
            match self.next().ok_or(ShellError::OpenQuote(opening))? {
                '"' if self.next_if(|next| next == '"').is_some() => self.push('"'),
                c if c == '"' || (opening != '"' && DOUBLE_QUOTES.contains(&c)) => return Ok(()),
                '\\' | '`' if self.skip_line_end() => {}
                '\\' if !self.is_in_windows_path() => self.escape('\\', |next| "\\\"$`".contains(next)),
                '`' => self.escape('`', |next| "\"$`".contains(next)),
                c @ ('$' | '%') => self.expansion(c),
                c => self.push(c),
            }
        }
    }

    fn escape(&mut self, mark: char, escapes: impl Fn(char) -> bool) {
        let c = self.next_if(escapes).unwrap_or(mark);
        self.push(c);
    }

    fn redirection(&mut self) {
        self.word.take_if(|word| ["1", "2", "*"].contains(&word.text.as_str()));
        self.end_word();
        self.rest = self.rest.trim_start_matches(['>', '<', '&']);
        self.skips_word = true;
    }

    fn dash(&mut self) {
        let word = self.word.get_or_insert_default();
        if word.text.trim_start_matches('-').is_empty() {
            (word.text, word.had_dash) = ("--".to_owned(), true);
            self.next_if(|next| next == '-');
        } else {
            word.text.push('-');
        }
    }

    fn is_before_flag(&self) -> bool {
        let after = self.rest.trim_start_matches([' ', '\t']);
        let name = after.trim_start_matches(|c| c == '-' || DASHES.contains(&c));
        after.len() < self.rest.len() && starts_flag(after) && name.starts_with(|c: char| c.is_ascii_alphabetic())
    }

    /// At the apostrophe of a word such as "Here's", before any flag.
    fn is_in_prose(&self) -> bool {
        let is_in_word =
            self.word.as_ref().is_some_and(|word| word.text.len() < 32 && word.text.chars().all(char::is_alphabetic));
        is_in_word && !self.has_flag
    }

    /// Such as `C:\`, `.\`, `\\host` or `%HOME%\`, where a backslash escapes nothing.
    fn is_in_windows_path(&self) -> bool {
        let text = self.word.as_ref().map_or("", |word| &word.text);
        let has_drive =
            matches!(text.as_bytes(), [drive, b':'] | [drive, b':', b'\\', ..] if drive.is_ascii_alphabetic());
        let starts_share =
            text.is_empty() && self.rest.strip_prefix('\\').is_some_and(|it| it.starts_with(char::is_alphanumeric));
        let is_relative = [".", ".."].contains(&text) && !self.rest.starts_with(['*', '(', '+']);
        let is_rooted = ["\\", ".\\", "..\\", "%", "$env:"].iter().any(|start| text.starts_with(start));
        has_drive || starts_share || is_relative || is_rooted
    }

    fn skip_to(&mut self, end: char) {
        self.rest = &self.rest[self.rest.find(end).unwrap_or(self.rest.len())..];
    }

    fn next(&mut self) -> Option<char> {
        self.next_if(|_| true)
    }

    fn next_if(&mut self, is_wanted: impl Fn(char) -> bool) -> Option<char> {
        let c = self.rest.chars().next().filter(|c| is_wanted(*c))?;
        self.rest = &self.rest[c.len_utf8()..];
        Some(c)
    }

    fn push(&mut self, c: char) {
        self.word.get_or_insert_default().text.push(c);
    }

    fn end_word(&mut self) {
        self.open_groups = 0;
        self.has_flag |= self.word.as_ref().is_some_and(|word| word.text.starts_with('-'));
        self.words.extend(self.word.take().filter(|_| !std::mem::take(&mut self.skips_word)));
    }

    fn end_command(&mut self) {
        self.end_word();
        (self.skips_word, self.has_flag) = (false, false);
        self.commands.push(std::mem::take(&mut self.words));
    }
}

fn starts_flag(text: &str) -> bool {
    text.starts_with(|c| c == '-' || DASHES.contains(&c))
}

fn is_flag_name(word: &str) -> bool {
    word.starts_with('-') && word.len() < 64 && !word.contains('=')
}

fn is_blank(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}')
}
