//! The one command of a pasted text that starts a program of interest, with its variables.

use std::collections::HashSet;

use super::split::{self, Word};
use super::{compose, unit};
use crate::text::code_between;

pub const MAX_LINE_BYTES: usize = 64 << 10;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ShellError {
    #[error("the text is longer than {} KiB; paste only the command", MAX_LINE_BYTES >> 10)]
    TooLong,
    #[error("a {0} quote is never closed; paste the whole command")]
    OpenQuote(char),
    #[error(
        "line {0} of the Compose file is not valid YAML; check its indentation and quotes, or paste the whole service"
    )]
    Compose(usize),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ShellLine {
    /// In lower case, without its folder or `.exe`. `None` for bare flags, and where a container's image decides.
    pub program: Option<String>,
    pub image: Option<String>,
    /// In the order given.
    pub variables: Vec<(String, String)>,
    pub words: Vec<String>,
    /// The words, and the variables' values, that hold `$NAME`, `$( )` or the like. They are kept as written.
    pub unexpanded: Vec<String>,
    /// How many more commands of the text start such a program.
    pub passed_over: usize,
    /// The files that a container or a service takes further variables from.
    pub variable_files: Vec<String>,
    /// The words that started with a dash.
    dashed: Vec<String>,
    /// A container's folders, outside and inside.
    pub(super) mounts: Vec<(String, String)>,
}

impl ShellLine {
    /// `is_program` is asked about names in the form of [`program`](Self::program), and about `container IMAGE`. Of
    /// several commands the longest is taken, as one that builds or stops a program names it too.
    pub fn find(text: &str, is_program: impl Fn(&str) -> bool) -> Result<Option<Self>, ShellError> {
        if text.len() > MAX_LINE_BYTES {
            return Err(ShellError::TooLong);
        }
        // In a message, the command is what is marked as code.
        let is_fenced = text.split_once("```").is_some_and(|(before, _)| !before.contains(" '"));
        if is_fenced && let Some(line) = Self::find_in(&code_between("```", text), &is_program)? {
            return Ok(Some(line));
        }
        match Self::find_in(text, &is_program) {
            Ok(Some(line)) => Ok(Some(line)),
            whole => {
                Self::find_in(&code_between("`", text), &is_program).ok().flatten().map_or(whole, |it| Ok(Some(it)))
            }
        }
    }

    #[must_use]
    pub fn with_dashes_as(mut self, hyphenated: impl Fn(&str) -> String) -> Self {
        let dashed: HashSet<String> = std::mem::take(&mut self.dashed).into_iter().collect();
        self.words.iter_mut().filter(|word| dashed.contains(*word)).for_each(|word| *word = hyphenated(word));
        self
    }

    fn find_in(text: &str, is_program: &impl Fn(&str) -> bool) -> Result<Option<Self>, ShellError> {
        if unit::is_unit(text) {
            let (command, variable_files) = unit::command(text)?;
            return Ok(Self::longest(vec![command], is_program).map(|line| Self { variable_files, ..line }));
        }
        let as_script = || split::commands(text.trim()).map(|commands| Self::longest(commands, is_program));
        if !compose::is_compose(text) {
            return as_script();
        }
        // A message may well have a line that starts with "command:".
        match compose::commands(text) {
            Ok(commands) => Self::longest(commands, is_program).map_or_else(as_script, |line| Ok(Some(line))),
            Err(error) => {
                let has_flags = |line: &Self| line.words.first().is_some_and(|it| it.len() > 1 && it.starts_with('-'));
                as_script().ok().flatten().filter(has_flags).map(Some).ok_or(error)
            }
        }
    }

    fn longest(commands: Vec<Vec<Word>>, is_program: &impl Fn(&str) -> bool) -> Option<Self> {
        let commands: Vec<_> = commands.into_iter().map(|command| with_script_spliced(command, is_program)).collect();
        let started = |command: &[Word]| Self::default().start(command, is_program);
        // Any container may be given flags, so one of a known image comes first.
        let is_known = |line: &Self| {
            line.program.is_some() || line.image.as_ref().is_none_or(|image| is_program(&format!("container {image}")))
        };
        let ranks = commands.iter().map(|command| started(command).map(|line| (is_known(&line), line.words.len())));
        let found: Vec<_> = ranks.enumerate().filter_map(|(index, rank)| Some((index, rank?))).collect();
        let &(chosen, _) = found.iter().max_by_key(|(_, rank)| rank)?;
        let line = Self {
            variables: commands[..chosen].iter().flat_map(|command| declared(command)).collect(),
            passed_over: found.iter().filter(|(index, rank)| *index != chosen && *rank > (true, 0)).count(),
            ..Self::default()
        };
        line.start(&commands[chosen], is_program).map(|line| line.noting_unexpanded(&commands[..=chosen]))
    }

    /// Whatever stands before the program, such as a prompt, `sudo` or `env`, counts only for its assignments.
    fn start(mut self, command: &[Word], is_program: impl Fn(&str) -> bool) -> Option<Self> {
        let is_flag = |word: &Word| word.text.starts_with('-');
        let program_at = |words: &[Word]| program_at(words, &is_program);
        self.variables.extend(command.iter().take_while(|word| !is_flag(word)).filter_map(|it| assignment(&it.text)));
        let mut words = command;
        if !is_flag(command.first()?) {
            let inside = self.enter_container(command);
            words = inside.unwrap_or(command);
            // An image that takes a bare word first is asked about as `image NAME`.
            let name_of =
                |image: &String| format!("image {}", program_name(image).split([':', '@']).next().unwrap_or_default());
            let takes_word = self.image.as_ref().is_some_and(|image| is_program(&name_of(image)))
                && !names_program(words, &is_program);
            let has_entry_point = inside.is_some() && (takes_word || words.first().is_none_or(is_flag));
            if !has_entry_point {
                let (program, (name, length)) =
                    (0..words.len()).find_map(|at| Some((at, program_at(&words[at..])?)))?;
                let unread = words[..program].iter().skip_while(|word| inside.is_none() && !is_flag(word));
                self.variables.extend(unread.filter_map(|word| assignment(&word.text)));
                self.program = Some(name);
                words = &words[program + length..];
            }
        }
        self.words = words.iter().map(|word| word.text.clone()).collect();
        self.dashed = words.iter().filter(|word| word.had_dash).map(|word| word.text.clone()).collect();
        Some(self)
    }

    fn noting_unexpanded(mut self, commands: &[Vec<Word>]) -> Self {
        for word in commands.iter().flatten().filter(|word| word.is_unexpanded) {
            let value = assignment(&word.text).map_or_else(|| word.text.clone(), |(_, value)| value);
            let is_used = self.words.contains(&value) || self.variables.iter().any(|(_, used)| *used == value);
            if is_used && value.contains(['$', '%', '`', '<']) {
                self.unexpanded.push(value);
            }
        }
        self
    }
}

/// With the number of its words: a program such as `llama` counts only with its subcommand.
fn program_at(words: &[Word], is_program: &impl Fn(&str) -> bool) -> Option<(String, usize)> {
    let name = program_name(&words.first().filter(|word| assignment(&word.text).is_none())?.text);
    let with_next = words.get(1).map(|next| (format!("{name} {}", next.text.to_lowercase()), 2));
    [(name, 1)].into_iter().chain(with_next).find(|(name, _)| is_program(name))
}

fn names_program(words: &[Word], is_program: &impl Fn(&str) -> bool) -> bool {
    (0..words.len()).any(|at| program_at(&words[at..], is_program).is_some())
}

/// `bash -c "…"`, `ssh host "…"` and their like hold the command in one word. Its words then take that one's place.
fn with_script_spliced(command: Vec<Word>, is_program: &impl Fn(&str) -> bool) -> Vec<Word> {
    let inner_words = |word: &Word| {
        let inner = word.text.contains(" -").then(|| split::commands(&word.text).ok())??;
        let starting =
            inner.iter().enumerate().filter(|(_, words)| words.len() > 1 && names_program(words, is_program));
        let (chosen, words) = starting.max_by_key(|(_, words)| words.len())?;
        let variables = inner[..chosen].iter().flat_map(|command| declared(command));
        Some(variables.map(|(name, value)| Word::from(&*format!("{name}={value}"))).chain(words.clone()).collect())
    };
    let is_direct = ShellLine::default().start(&command, is_program).is_some_and(|line| {
        line.program.as_deref().map_or(line.image.is_none(), |program| is_program(program) && !line.words.is_empty())
    });
    let found = command.iter().enumerate().filter(|_| !is_direct).find_map(|(at, it)| Some((at, inner_words(it)?)));
    let Some((at, inner)): Option<(usize, Vec<Word>)> = found else { return command };
    let is_script_flag = |word: &Word| word.text.starts_with('-') && word.text.ends_with('c');
    let launcher =
        command[..at].split_last().filter(|(last, _)| is_script_flag(last)).map_or(&command[..at], |it| it.1);
    [launcher, &inner].concat()
}

/// The variables that a command of its own sets: `A=1`, `export A=1`, `set A=1` or `$env:A = 1`.
fn declared(command: &[Word]) -> Vec<(String, String)> {
    let words: Vec<&str> = command.iter().map(|word| word.text.as_str()).skip_while(|word| *word == "$").collect();
    match words.first().map(|first| first.to_lowercase()).as_deref() {
        Some("export" | "set") => words.into_iter().filter_map(assignment).collect(),
        Some(first) if first.starts_with("environment=") => {
            words.into_iter().filter_map(|word| assignment(word.strip_prefix("Environment=").unwrap_or(word))).collect()
        }
        Some(first) if first.starts_with("$env:") => assignment(&words.concat()).into_iter().collect(),
        _ => words.into_iter().map(assignment).collect::<Option<_>>().unwrap_or_default(),
    }
}

pub(super) fn assignment(word: &str) -> Option<(String, String)> {
    let (name, value) = word.split_once('=')?;
    let name = name.to_uppercase();
    let name = name.strip_prefix("$ENV:").unwrap_or(&name);
    let is_name = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    is_name.then(|| (name.to_owned(), value.to_owned()))
}

pub(super) fn program_name(path: &str) -> String {
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path).to_lowercase();
    name.strip_suffix(".exe").unwrap_or(&name).to_owned()
}
