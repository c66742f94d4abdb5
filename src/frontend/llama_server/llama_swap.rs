//! An entry of llama-swap's configuration. It runs no shell: it expands its macros and then splits `cmd` itself.
//!
//! Mirrors `SanitizeCommand` and `resolveConfigMacros` in llama-swap's `internal/config`.

use serde_json::Value as Json;

use super::options::ServerOption;
use super::{MAX_FILE_BYTES, import};
use crate::frontend::document::member;
use crate::frontend::{ImportError, ImportedCommand};
use crate::shell::{LaunchFile, MAX_LINE_BYTES, Shell, ShellLine};

const PORT: &str = "${PORT}";
/// Within double quotes, a backslash escapes only these.
const ESCAPED: &str = if cfg!(windows) { "\"" } else { "$`\"\\" };

/// `None` where a value holds a key or a line break, for which `cmd` has no safe spelling.
pub fn write(name: &str, options: &[ServerOption]) -> Option<LaunchFile> {
    let mut text = format!("models:\n  \"{name}\":\n    cmd: |\n      llama-server --port {PORT}\n");
    for option in options.iter().filter(|option| !option.is_address()) {
        let words = option.0.iter().map(|word| quoted(&word.to_string()).filter(|_| !word.is_secret()));
        text += &format!("      {}\n", words.collect::<Option<Vec<_>>>()?.join(" "));
    }
    Some(LaunchFile { name: "llama-swap.yaml".to_owned(), text })
}

/// In double quotes, which llama-swap takes on every system.
fn quoted(word: &str) -> Option<String> {
    let breaks_yaml = |c: char| c.is_control() || "\u{2028}\u{2029}\u{feff}\u{fffe}\u{ffff}".contains(c);
    if word.contains(breaks_yaml) || (cfg!(windows) && (word.contains("\\\"") || word.ends_with('\\'))) {
        return None;
    }
    if !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "+-./:_,=".contains(c)) {
        return Some(word.to_owned());
    }
    let (mut inner, mut rest) = (String::new(), word.chars().peekable());
    while let Some(c) = rest.next() {
        if c == '"' || (c == '\\' && rest.peek().is_none_or(|next| ESCAPED.contains(*next))) {
            inner.push('\\');
        }
        inner.push(c);
    }
    // A macro has no escape, but a quote in its midst makes it none.
    Some(format!("\"{}\"", inner.replace("${", "$\"{\"")))
}

/// `None` for text that is not llama-swap's.
pub fn read(text: &str) -> Option<Result<ImportedCommand, ImportError>> {
    text.lines().any(starts_command).then(|| import_first(text.trim_start_matches('\u{feff}')))
}

fn starts_command(line: &str) -> bool {
    line.split_once(':').is_some_and(|(key, _)| crate::text::unwrapped(key).eq_ignore_ascii_case("cmd"))
}

fn problem(line: usize, problem: impl ToString) -> ImportError {
    ImportError::Document { document: "llama-swap configuration", line, problem: problem.to_string() }
}

/// The text is a whole configuration, some of its models, or what stands under one model's name.
fn import_first(text: &str) -> Result<ImportedCommand, ImportError> {
    if text.len() > MAX_FILE_BYTES {
        return Err(problem(1, super::too_long()));
    }
    let root: Json = serde_saphyr::from_str(text).map_err(|error: serde_saphyr::Error| {
        let line = error.location().map_or(1, |location| location.line() as usize);
        problem(line, "this is not valid YAML; check its indentation and quotes, and that no name is used twice")
    })?;
    let named = member(&root, "models").unwrap_or(&root).as_object().into_iter().flatten();
    let models = named.map(|(name, model)| (name.as_str(), model)).chain([("", &root)]);
    let models: Vec<_> = models.filter_map(|(name, it)| Some((name, it, member(it, "cmd")?.as_str()?))).collect();
    let command_lines: Vec<usize> =
        (1..).zip(text.lines()).filter(|(_, it)| starts_command(it)).map(|it| it.0).collect();
    for (index, &(name, model, command)) in models.iter().enumerate() {
        let at = command_lines.get(index).copied().unwrap_or(1);
        let command = expanded(command, name, [model, &root]).map_err(|error| problem(at, error))?;
        if let Some(mut imported) = import_command(&command, model).map_err(|error| problem(at, error))? {
            imported.notes.extend(super::first_of_several(name, models.len()));
            return Ok(imported);
        }
    }
    let at = command_lines.first().copied().unwrap_or(1);
    Err(problem(at, "no cmd starts llama-server; paste an entry that does, with the macros that it uses"))
}

/// A macro may use those before it, so the last is expanded first.
fn expanded(command: &str, name: &str, scopes: [&Json; 2]) -> Result<String, &'static str> {
    let mut command = without_comments(command);
    for (name, value) in scopes.iter().filter_map(|it| member(it, "macros")?.as_object()).flat_map(|it| it.iter().rev())
    {
        let used = format!("${{{name}}}");
        let value = without_comments(&value.as_str().map_or_else(|| value.to_string(), str::to_owned));
        if command.len() + command.matches(&used).count() * value.len() > MAX_LINE_BYTES {
            return Err("its macros make the command too long; paste only the command");
        }
        command = command.replace(&used, &value);
    }
    Ok(command.replace("${MODEL_ID}", &name.chars().take(255).collect::<String>()))
}

fn without_comments(command: &str) -> String {
    let lines = command.lines().filter(|line| !line.trim_start().starts_with('#'));
    lines.map(|line| line.trim_end().strip_suffix('\\').unwrap_or(line)).collect::<Vec<_>>().join("\n")
}

fn import_command(command: &str, model: &Json) -> Result<Option<ImportedCommand>, ImportError> {
    let mut words = split(command)?;
    if let Some(at) = words.windows(2).position(|pair| pair == ["--port", PORT]).filter(|_| command.contains(PORT)) {
        words.drain(at..at + 2);
    }
    let Some(mut line) = ShellLine::find(&Shell::Posix.join(&words), |name| import::PROGRAMS.contains(&name))? else {
        return Ok(None);
    };
    let variables = member(model, "env").and_then(Json::as_array).into_iter().flatten();
    let variables = variables.filter_map(|it| it.as_str()?.split_once('='));
    line.variables.extend(variables.map(|(name, value)| (name.to_uppercase(), value.to_owned())));
    let has_macro = |word: &String| word.contains("${") && command.contains(word.as_str());
    line.unexpanded = words.into_iter().filter(has_macro).collect();
    Ok(import::import(line)?)
}

fn split(command: &str) -> Result<Vec<String>, crate::shell::ShellError> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<String>, None);
    let mut rest = command.chars().peekable();
    while let Some(c) = rest.next() {
        let is_windows_path = cfg!(windows) || word.as_ref().is_some_and(|it| it.get(1..2) == Some(":") || it == ".");
        let escapes = |next: &char| match quote {
            None => !is_windows_path || *next == '"',
            Some(quote) => quote == '"' && ESCAPED.contains(*next),
        };
        match (c, quote) {
            ('\\', _) => word.get_or_insert_default().push(rest.next_if(escapes).unwrap_or(c)),
            ('"' | '\'', None) => (quote, word) = (Some(c), word.take().or(Some(String::new()))),
            (_, Some(open)) if c == open => quote = None,
            (' ' | '\t' | '\n', None) => words.extend(word.take()),
            _ => word.get_or_insert_default().push(c),
        }
    }
    words.extend(word);
    quote.map_or(Ok(words), |open| Err(crate::shell::ShellError::OpenQuote(open)))
}
