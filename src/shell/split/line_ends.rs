//! What stands between the lines of a command: continuation marks, prompts and comments.

use super::{Splitter, is_blank, starts_flag};

/// What cmd, PowerShell and POSIX shells show before a further line. The last also marks a quotation in a message.
const FURTHER_PROMPTS: [&str; 3] = ["More? ", ">> ", "> "];

impl Splitter<'_> {
    pub(super) fn skip_line_end(&mut self) -> bool {
        let after = self.rest.trim_start_matches([' ', '\t', '\r']);
        let Some(next_line) = after.strip_prefix('\n').or(after.is_empty().then_some(after)) else { return false };
        self.rest = without_prompts(next_line);
        true
    }

    /// A line that starts with a flag belongs to the one before, although its continuation mark is lost.
    pub(super) fn end_line(&mut self) {
        self.end_word();
        self.skip_line_start();
        if !starts_flag(self.rest) {
            self.end_command();
        }
    }

    /// Passes blank lines, whole-line comments, Markdown's fences and the prompts of Windows.
    pub(super) fn skip_line_start(&mut self) {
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
}

fn without_prompts(mut line: &str) -> &str {
    while let Some(rest) = FURTHER_PROMPTS.iter().find_map(|prompt| line.strip_prefix(prompt)) {
        line = rest;
    }
    line
}
