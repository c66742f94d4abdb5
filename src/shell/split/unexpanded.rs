//! Substitutions, variables and placeholders. Each is kept as it was written.

use super::Splitter;

const LONGEST_PLACEHOLDER: usize = 80;

impl Splitter<'_> {
    /// A POSIX substitution where a second one follows on the line, or else PowerShell's escape.
    pub(super) fn backtick(&mut self) {
        let end = self.rest.find(['`', '\n']).filter(|end| self.rest[*end..].starts_with('`'));
        match end.filter(|_| self.rest.starts_with(char::is_alphabetic)) {
            Some(end) => self.keep_unexpanded('`', end + 1),
            None => self.escape('`', |_| true),
        }
    }

    pub(super) fn expansion(&mut self, mark: char) {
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

    pub(super) fn keep_unexpanded(&mut self, mark: char, length: usize) {
        let (kept, rest) = self.rest.split_at(length);
        let word = self.word.get_or_insert_default();
        word.text.push(mark);
        word.text.push_str(kept);
        word.is_unexpanded = true;
        self.rest = rest;
    }

    /// Such as `<PORT>` or `<path to model>`, which a shell would take for two redirections.
    pub(super) fn placeholder_length(&self) -> Option<usize> {
        let end = self.rest.bytes().take(LONGEST_PLACEHOLDER).position(|byte| b"<>\n".contains(&byte))?;
        let name = self.rest[..end].trim_end_matches(['1', '2']);
        let is_name = !name.is_empty() && name.trim() == name && !name.contains(" -") && !name.starts_with(['(', '&']);
        (is_name && self.rest[end..].starts_with('>')).then_some(end + 1)
    }
}
