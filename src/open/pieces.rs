//! A GGUF file that was cut into plain pieces, such as `model.gguf.part1of2`. Unlike shards, no runtime reads these.

use crate::warning::{Warning, WarningCode};

/// For a file that holds less than its header says.
pub fn warning(name: &str) -> Option<Warning> {
    let message = format!("{}. The figures are for the joined file.", joining_advice(name)?);
    Some(Warning::new(WarningCode::TruncatedFile, message))
}

/// How to join them. `None` for the name of a whole file, or of a download in progress.
pub fn joining_advice(name: &str) -> Option<String> {
    let end = name.to_ascii_lowercase().rfind(".gguf")? + ".gguf".len();
    let (whole, suffix) = (&name[..end], name[end..].to_ascii_lowercase());
    let suffix = suffix.strip_prefix(['.', '-', '_'])?;
    let counter = ["part", "split"].iter().find_map(|word| suffix.strip_prefix(word));
    let is_piece = match counter.map(|counter| counter.trim_start_matches(['-', '_', '.'])) {
        Some(counter) => counter.starts_with(|c: char| c.is_ascii_digit()) || (1..=2).contains(&counter.len()),
        None => (2..=3).contains(&suffix.len()) && suffix.bytes().all(|byte| byte.is_ascii_digit()),
    };
    is_piece.then(|| {
        format!(
            "{name} is one piece of a file that was cut up; download all the pieces, and join them in order into \
             {whole} with `cat`, or with `copy /b` on Windows"
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_are_told_from_unfinished_downloads() {
        for name in ["m.gguf.part1of2", "m.GGUF.PART02", "m.gguf-split-a", "m.gguf.part_b", "m.gguf.001"] {
            assert!(joining_advice(name).is_some_and(|advice| advice.contains("join")), "{name}");
        }
        for name in ["m.gguf", "m.gguf.part", "m.gguf.partial", "m.gguf.crdownload", "m-00001-of-00002.gguf"] {
            assert_eq!(joining_advice(name), None, "{name}");
        }
    }
}
