//! The services of a Compose file, or the containers of a Kubernetes manifest, each as its `docker run`.

use serde_json::Value;

use super::ShellError;
use super::split::{self, Word};
use crate::text::with_plain_spaces;

/// In the order in which their words make up the command.
const COMMAND_KEYS: [&str; 3] = ["entrypoint", "command", "args"];

pub(super) fn is_compose(text: &str) -> bool {
    let key =
        |line: &str| Some(line.trim_start_matches([' ', '-', '\u{a0}', '\u{feff}']).split_once(':')?.0.to_owned());
    text.lines().filter_map(key).any(|key| key == "image" || COMMAND_KEYS.contains(&key.as_str()))
}

pub(super) fn commands(text: &str) -> Result<Vec<Vec<Word>>, ShellError> {
    let documents: Vec<Value> = serde_saphyr::from_multiple(&with_plain_spaces(text.trim_start_matches('\u{feff}')))
        .map_err(|error| ShellError::Compose(error.location().map_or(1, |place| place.line() as usize)))?;
    let (mut waiting, mut commands): (Vec<&Value>, _) = (documents.iter().collect(), Vec::new());
    while let Some(value) = waiting.pop() {
        match value {
            Value::Object(keys) if keys.keys().any(|key| key == "image" || COMMAND_KEYS.contains(&key.as_str())) => {
                commands.push(command(value)?);
            }
            Value::Object(keys) => waiting.extend(keys.values()),
            Value::Array(items) => waiting.extend(items),
            _ => {}
        }
    }
    Ok(commands)
}

fn command(service: &Value) -> Result<Vec<Word>, ShellError> {
    let mut words = vec![Word::from("docker"), Word::from("run")];
    for (key, option) in [("environment", "-e"), ("env", "-e"), ("env_file", "--env-file"), ("volumes", "-v")] {
        words.extend(entries(&service[key]).iter().flat_map(|value| [option, value].map(Word::from)));
    }
    // Without an image, bare flags are taken for llama.cpp's, as they are anywhere else.
    words.push(service["image"].as_str().unwrap_or("llama.cpp:server").into());
    for key in COMMAND_KEYS {
        match &service[key] {
            Value::String(line) => words.extend(split::commands(line)?.concat()),
            list => words.extend(entries(list).iter().map(|word| Word::from(word.as_str()))),
        }
    }
    Ok(words)
}

/// A list, a map or a single value, in the short forms of `docker run`.
fn entries(value: &Value) -> Vec<String> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let pair = |item: &Value, first, joint, second| Some([text(item.get(first)?), text(item.get(second)?)].join(joint));
    let short = |item| pair(item, "name", "=", "value").or(pair(item, "source", ":", "target")).unwrap_or(text(item));
    match value {
        Value::Null => Vec::new(),
        Value::Array(items) => items.iter().map(short).collect(),
        Value::Object(keys) => keys
            .iter()
            .map(|(name, value)| if value.is_null() { name.clone() } else { format!("{name}={}", text(value)) })
            .collect(),
        single => vec![text(single)],
    }
}
