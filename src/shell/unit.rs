//! A systemd unit, as the command that it runs. The rules are those of `systemd.service(5)` and `systemd.exec(5)`.

use super::line::assignment;
use super::split::{self, Word};
use super::{MAX_LINE_BYTES, ShellError};

const START: &str = "ExecStart";

pub fn is_unit(text: &str) -> bool {
    text.lines().filter_map(directive).any(|(name, _)| name.eq_ignore_ascii_case(START))
}

/// Its variables as assignments before the program, wherever they stand, and the files that hold more of them.
pub(super) fn command(text: &str) -> Result<(Vec<Word>, Vec<String>), ShellError> {
    let lines = text.lines().map(str::trim).filter(|line| !line.starts_with(['#', ';']));
    let joined: String =
        lines.map(|line| line.strip_suffix('\\').map_or(format!("{line}\n"), |it| format!("{it} "))).collect();
    let (mut variables, mut files, mut start) = (Vec::new(), Vec::new(), Vec::new());
    for (name, value) in joined.lines().filter_map(directive) {
        let words = || split::commands(&value.replace("%%", "%")).map(|commands| commands.concat());
        match name.to_ascii_lowercase().as_str() {
            "environment" if value.is_empty() => variables.clear(),
            "environment" => variables.extend(words()?),
            "environmentfile" => files.push(value.trim_start_matches('-').to_owned()),
            "execstart" => start = words()?,
            _ => {}
        }
    }
    if let Some(program) = start.first_mut() {
        // These say how systemd is to run it.
        program.text = program.text.trim_start_matches(['-', '@', ':', '+', '!']).to_owned();
    }
    let values: Vec<_> = variables.iter().filter_map(|word| assignment(&word.text)).collect();
    Ok(([variables, expanded(start, &values)?].concat(), files))
}

fn directive(line: &str) -> Option<(&str, &str)> {
    line.split_once('=').map(|(name, value)| (name.trim().trim_start_matches('\u{feff}'), value.trim()))
}

/// `$NAME` alone becomes the words of its value, and `${NAME}` anywhere its whole value.
fn expanded(words: Vec<Word>, values: &[(String, String)]) -> Result<Vec<Word>, ShellError> {
    let (mut all, mut bytes) = (Vec::new(), 0);
    let mut value_of = |name: &str| {
        let (_, value) = values.iter().rfind(|(known, _)| known.eq_ignore_ascii_case(name))?;
        bytes += value.len();
        (bytes <= MAX_LINE_BYTES).then_some(value.as_str())
    };
    for word in words {
        if let Some(value) = word.text.strip_prefix('$').and_then(&mut value_of) {
            all.extend(value.split_whitespace().map(Word::from));
            continue;
        }
        let mut pieces = word.text.split("${");
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            match piece.split_once('}').and_then(|(name, rest)| Some([value_of(name)?, rest])) {
                Some(parts) => text.extend(parts),
                None => text.extend(["${", piece]),
            }
        }
        all.push(Word { text, ..word });
    }
    if bytes > MAX_LINE_BYTES { Err(ShellError::TooLong) } else { Ok(all) }
}
