//! The file of `llama-server --models-preset`. Mirrors `parse_ini_from_file` and `load_from_ini` in `common/preset.cpp`.

use indexmap::IndexMap;

use super::options::ServerOption;
use super::{DIALECT, MAX_FILE_BYTES, import};
use crate::frontend::{ImportError, ImportedCommand};
use crate::settings::{Kind, Loader};
use crate::shell::{LaunchFile, ShellLine};
use crate::text::unwrapped;

const FILE_NAME: &str = "models.ini";
const SHARED: &str = "*";
const COMMENT: [char; 2] = [';', '#'];
const ROUTER_ONLY: [&str; 4] = ["version", "load-on-startup", "stop-timeout", "dedup-cache-models"];
const OVERRIDES: &str = "-ot";

/// `None` where the format cannot say what the options do. It has no escapes, and one value for each key.
pub fn write(name: &str, options: &[ServerOption]) -> Option<LaunchFile> {
    if depends_on_order(options) {
        return None;
    }
    let mut entries: IndexMap<String, String> = IndexMap::new();
    for option in options.iter().filter(|it| !it.is_address() && !it.has_secret()) {
        let (flag, value) = (option.flag(), if option.0.len() == 1 { "true".to_owned() } else { option.value() });
        let key = flag.trim_start_matches('-').to_owned();
        let is_plain =
            value == without_quotes(&value) && !value.contains(|c: char| c.is_control() || COMMENT.contains(&c));
        if option.0.len() > 2 || !is_plain || !is_key(&key) || key != key.to_lowercase() {
            return None;
        }
        match entries.get_mut(&key) {
            Some(list) if takes_list(&flag) => *list = format!("{list},{value}"),
            Some(earlier) if *earlier != value => return None,
            _ => drop(entries.insert(key, value)),
        }
    }
    let has_key = options.iter().any(ServerOption::has_secret);
    let key_note = if has_key { "; Your key is left out. Give it on that command line.\n" } else { "" };
    let lines: String = entries.iter().map(|(key, value)| format!("{key} = {value}\n")).collect();
    let text =
        format!("; Start with: llama-server --models-preset {FILE_NAME}\n{key_note}version = 1\n\n[{name}]\n{lines}");
    Some(LaunchFile { name: FILE_NAME.to_owned(), text })
}

/// The first override that matches a tensor wins, and the router puts `-ot` after the flags that stand for overrides.
fn depends_on_order(options: &[ServerOption]) -> bool {
    let names_gpu = |it: &ServerOption| it.flag() == OVERRIDES && it.value().split(',').any(|it| !it.ends_with("=CPU"));
    let mut later = options.iter().skip_while(|option| !names_gpu(option));
    later.any(|option| ["--cpu-moe", "--n-cpu-moe", "--n-cpu-ffn"].contains(&option.flag().as_str()))
}

fn takes_list(flag: &str) -> bool {
    Loader::llama_cpp().setting_of(flag).is_some_and(|row| matches!(row.kind, Kind::List { .. }))
        || super::companions::role_of_flag(flag).is_some_and(|role| role.may_repeat())
}

/// The format has no quotes, but people add them. In a list, they keep an item's commas.
fn without_quotes(value: &str) -> &str {
    if value.contains(',') { value.trim() } else { unwrapped(value) }
}

fn is_key(key: &str) -> bool {
    key.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && key.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c))
}

struct Entry<'a> {
    line: usize,
    key: &'a str,
    value: &'a str,
}

/// `None` for text that is no preset.
pub fn read(text: &str) -> Option<Result<ImportedCommand, ImportError>> {
    let mut lines = significant_lines(text).map(|(_, line)| line);
    // A systemd unit has sections and keys too.
    let first = lines.next().filter(|_| !crate::shell::is_unit(text))?;
    let starts_well =
        (first.starts_with('[') && !first.contains("] ")) || key_of(first)?.eq_ignore_ascii_case("version");
    (starts_well && lines.take(1000).filter_map(key_of).any(|key| flag_of(key).is_some())).then(|| import_first(text))
}

fn significant_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let lines = text.trim_start_matches('\u{feff}').lines().map(|it| it.split(COMMENT).next().unwrap_or(it).trim());
    (1..).zip(lines).filter(|(_, line)| !line.is_empty() && !line.starts_with("```"))
}

fn key_of(line: &str) -> Option<&str> {
    Some(line.split_once('=')?.0.trim()).filter(|key| is_key(key))
}

fn problem(line: usize, problem: impl ToString) -> ImportError {
    ImportError::Document { document: "router preset", line, problem: problem.to_string() }
}

fn sections(text: &str) -> Result<IndexMap<&str, Vec<Entry<'_>>>, ImportError> {
    if text.len() > MAX_FILE_BYTES {
        return Err(problem(1, super::too_long()));
    }
    let (mut sections, mut name) = (IndexMap::<_, Vec<_>>::new(), SHARED);
    for (line, text) in significant_lines(text) {
        if let Some(header) = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            name = header.trim();
            sections.insert(name, Vec::new());
        } else if let Some((key, (_, value))) = key_of(text).zip(text.split_once('=')) {
            sections.entry(name).or_default().push(Entry { line, key, value: without_quotes(value) });
        } else {
            return Err(problem(line, "this is neither [name] nor key = value; mend it, or put ; before it"));
        }
    }
    Ok(sections)
}

fn import_first(text: &str) -> Result<ImportedCommand, ImportError> {
    let mut sections = sections(text)?;
    let shared = sections.shift_remove(SHARED).unwrap_or_default();
    let (name, own) = sections.first().map_or(("", &[][..]), |(name, own)| (*name, &own[..]));
    // A model's own value replaces the shared one, however either is spelt.
    let option_of = |entry: &Entry<'_>| {
        let flag = flag_of(entry.key).unwrap_or_else(|| entry.key.to_owned());
        Loader::llama_cpp().setting_of(&flag).map(|row| row.flags[0].clone()).unwrap_or(flag)
    };
    let mut entries: IndexMap<String, &Entry<'_>> = shared.iter().chain(own).map(|it| (option_of(it), it)).collect();
    entries.sort_by(|one, _, other, _| (one == OVERRIDES).cmp(&(other == OVERRIDES)));
    let mut words = Vec::new();
    for entry in entries.values().filter(|it| !ROUTER_ONLY.contains(&it.key.to_lowercase().as_str())) {
        let own_words = words_of(entry)?;
        import_words(own_words.clone()).map_err(|error| problem(entry.line, error))?;
        words.extend(own_words);
    }
    // A section with no model of its own is for the downloaded repository of that name.
    if name.contains('/') && import_words(words.clone())?.model.is_none() {
        words.extend(["-hf".to_owned(), name.to_owned()]);
    }
    let mut imported = import_words(words)?;
    imported.notes.extend(super::first_of_several(name, sections.len()));
    Ok(imported)
}

fn import_words(words: Vec<String>) -> Result<ImportedCommand, ImportError> {
    let mut line = ShellLine::default();
    line.words = words;
    import::import(line)?.ok_or(ImportError::NoCommand)
}

/// A key is a flag without its dashes, or the flag's variable.
fn flag_of(key: &str) -> Option<String> {
    let (loader, lower) = (Loader::llama_cpp(), key.to_lowercase().replace('_', "-"));
    let flag =
        [format!("--{lower}"), format!("-{lower}")].into_iter().find(|it| DIALECT.value_count(loader, it).is_some());
    flag.or_else(|| Some(super::variables::flags_of(loader, &key.to_uppercase())?.0.clone()))
}

fn words_of(entry: &Entry<'_>) -> Result<Vec<String>, ImportError> {
    let Some(flag) = flag_of(entry.key) else {
        let value = (entry.value != "true").then(|| entry.value.to_owned());
        return Ok([format!("--{}", entry.key)].into_iter().chain(value).collect());
    };
    if DIALECT.value_count(Loader::llama_cpp(), &flag) != Some(0) {
        return Ok(vec![flag, entry.value.to_owned()]);
    }
    match unwrapped(entry.value).to_lowercase().as_str() {
        "" | "1" | "true" | "on" | "enabled" => Ok(vec![flag]),
        "0" | "false" | "off" | "disabled" => Ok(opposite(&flag).into_iter().collect()),
        _ => Err(problem(entry.line, format!("{} is a switch; write true or false", entry.key))),
    }
}

fn opposite(flag: &str) -> Option<String> {
    let loader = Loader::llama_cpp();
    if let Some((row, Kind::Switch { off_flags, .. })) = loader.setting_of(flag).map(|row| (row, &row.kind)) {
        return if row.switch_value_of(flag)? { off_flags.first() } else { row.flags.first() }.cloned();
    }
    let name = flag.trim_start_matches('-');
    let other = name.strip_prefix("no-").map_or_else(|| format!("--no-{name}"), |plain| format!("--{plain}"));
    (DIALECT.value_count(loader, &other) == Some(0)).then_some(other)
}
