//! `docker run`, whose own options hold the variables and folders that the program inside sees.

use super::line::{ShellLine, assignment, program_name};
use super::split::Word;

const ENGINES: [&str; 3] = ["docker", "podman", "nerdctl"];
/// Every other long option takes a value.
const SWITCHES: [&str; 10] = [
    "--rm",
    "--detach",
    "--interactive",
    "--tty",
    "--init",
    "--privileged",
    "--read-only",
    "--publish-all",
    "--quiet",
    "--replace",
];

impl ShellLine {
    /// Takes the container's options, and returns the words after its image. `None` for any other command.
    pub(super) fn enter_container<'a>(&mut self, command: &'a [Word]) -> Option<&'a [Word]> {
        let engine = command.iter().position(|word| ENGINES.contains(&program_name(&word.text).as_str()))?;
        let run = engine + command[engine..].iter().take(3).position(|word| word.text == "run")?;
        let outer = std::mem::take(&mut self.variables);
        let mut words = command[run + 1..].iter();
        while let Some(word) = words.next().map(|word| word.text.as_str()) {
            if !word.starts_with('-') {
                self.image = Some(word.to_owned());
                break;
            }
            if SWITCHES.contains(&word) || word[1..].chars().all(|c| "ditPq".contains(c)) {
                continue;
            }
            let (option, value) = word.split_once('=').or_else(|| Some((word, &words.next()?.text)))?;
            match option {
                "-e" | "--env" => {
                    let inherited = || outer.iter().rfind(|(name, _)| name == value).cloned();
                    self.variables.extend(assignment(value).or_else(inherited));
                }
                "-v" | "--volume" => self.mounts.extend(mount(value)),
                "--env-file" => self.variable_files.push(value.to_owned()),
                "--gpus" if !value.contains("all") => {
                    self.variables.push(("NVIDIA_VISIBLE_DEVICES".to_owned(), value.to_owned()));
                }
                "--entrypoint" => self.program = Some(program_name(value)),
                _ => {}
            }
        }
        Some(words.as_slice())
    }

    /// Where a path that the program sees lies on this side of its container.
    pub fn outer_path(&self, path: &str) -> String {
        let outside = |(outer, inner): &(String, String)| {
            let rest = path.strip_prefix(inner.trim_end_matches('/'))?;
            (rest.is_empty() || rest.starts_with('/'))
                .then(|| (inner.len(), format!("{}{rest}", outer.trim_end_matches('/'))))
        };
        self.mounts.iter().filter_map(outside).max().map_or_else(|| path.to_owned(), |(_, path)| path)
    }
}

/// `OUTER:/INNER[:OPTIONS]`, where the outer folder may have a drive's colon.
fn mount(value: &str) -> Option<(String, String)> {
    let colon = value.rfind(":/")?;
    Some((value[..colon].to_owned(), value[colon + 1..].split(':').next()?.to_owned()))
}
