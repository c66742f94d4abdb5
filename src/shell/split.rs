//! Pasted text to commands of words. It seldom says which shell it is for, and is often a little damaged, so one
//! reading serves POSIX shells, PowerShell and cmd.

use super::{APOSTROPHES, DASHES, HIDDEN, ShellError};

const DOUBLE_QUOTES: [char; 4] = ['"', '“', '”', '„'];
/// What cmd, PowerShell and POSIX shells show before a further line. The last also marks a quotation in a message.
const FURTHER_PROMPTS: [&str; 3] = ["More? ", ">> ", "> "];
const LONGEST_PLACEHOLDER: usize = 80;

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

    /// A POSIX substitution where a second one follows on the line, or else PowerShell's escape.
    fn backtick(&mut self) {
        let end = self.rest.find(['`', '\n']).filter(|end| self.rest[*end..].starts_with('`'));
        match end.filter(|_| self.rest.starts_with(char::is_alphabetic)) {
            Some(end) => self.keep_unexpanded('`', end + 1),
            None => self.escape('`', |_| true),
        }
    }

    fn expansion(&mut self, mark: char) {
        let name_length = self.rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(self.rest.len());
        let is_name = name_length > 0 && !self.rest.starts_with(|c: char| c.is_ascii_digit());
        match (mark, self.rest.chars().next()) {
            ('$', Some('(')) => self.keep_unexpanded(mark, self.bracketed_length('(', ')')),
            ('$', Some('{')) => self.keep_unexpanded(mark, self.bracketed_length('{', '}')),
            ('$', _) if name_length > 0 => self.keep_unexpanded(mark, name_length),
            ('%', _) if is_name && self.rest[name_length..].starts_with('%') => {
                self.keep_unexpanded(mark, name_length + 1);
            }
            _ => self.push(mark),
        }
    }

    fn bracketed_length(&self, opening: char, closing: char) -> usize {
        let mut depth = 0;
        let closes = |c: char| {
            depth += i32::from(c == opening) - i32::from(c == closing);
            depth == 0
        };
        self.rest.find(closes).map_or(self.rest.len(), |end| end + 1)
    }

    fn keep_unexpanded(&mut self, mark: char, length: usize) {
        let (kept, rest) = self.rest.split_at(length);
        let word = self.word.get_or_insert_default();
        word.text.push(mark);
        word.text.push_str(kept);
        word.is_unexpanded = true;
        self.rest = rest;
    }

    fn redirection(&mut self) {
        self.word.take_if(|word| ["1", "2", "*"].contains(&word.text.as_str()));
        self.end_word();
        self.rest = self.rest.trim_start_matches(['>', '<', '&']);
        self.skips_word = true;
    }

    /// Such as `<PORT>` or `<path to model>`, which a shell would take for two redirections.
    fn placeholder_length(&self) -> Option<usize> {
        let end = self.rest.bytes().take(LONGEST_PLACEHOLDER).position(|byte| b"<>\n".contains(&byte))?;
        let name = self.rest[..end].trim_end_matches(['1', '2']);
        let is_name = !name.is_empty() && name.trim() == name && !name.contains(" -") && !name.starts_with(['(', '&']);
        (is_name && self.rest[end..].starts_with('>')).then_some(end + 1)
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

    fn skip_line_end(&mut self) -> bool {
        let after = self.rest.trim_start_matches([' ', '\t', '\r']);
        let Some(next_line) = after.strip_prefix('\n').or(after.is_empty().then_some(after)) else { return false };
        self.rest = without_prompts(next_line);
        true
    }

    /// A line that starts with a flag belongs to the one before, although its continuation mark is lost.
    fn end_line(&mut self) {
        self.end_word();
        self.skip_line_start();
        if !starts_flag(self.rest) {
            self.end_command();
        }
    }

    /// Passes blank lines, whole-line comments, Markdown's fences and the prompts of Windows.
    fn skip_line_start(&mut self) {
        let starts = |text: &str, start: &str| text.get(..start.len()).is_some_and(|it| it.eq_ignore_ascii_case(start));
        self.rest = without_prompts(self.rest.trim_start_matches(is_blank)).trim_start_matches(is_blank);
        while ["#", "::", "rem ", "@rem ", "```"].iter().any(|start| starts(self.rest, start)) {
            self.skip_to('\n');
            self.rest = self.rest.trim_start_matches(is_blank);
        }
        let line = self.rest.lines().next().unwrap_or_default();
        let is_prompt =
            |before: &str| starts(before, "PS") || (before.get(1..3) == Some(":\\") && !before.contains(" -"));
        if let Some(end) = line.find('>').filter(|end| is_prompt(&line[..*end])) {
            self.rest = &self.rest[end + 1..];
        }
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

fn without_prompts(mut line: &str) -> &str {
    while let Some(rest) = FURTHER_PROMPTS.iter().find_map(|prompt| line.strip_prefix(prompt)) {
        line = rest;
    }
    line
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
