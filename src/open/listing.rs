//! The quants in a repository or a folder, told apart by their files' names.

use std::collections::BTreeMap;

use super::Source;
use crate::units::sum;

/// How the names of drafts begin.
const DRAFT_STARTS: [&str; 4] = ["mtp-", "dflash-", "eagle3-", "dspark-"];
/// What llama.cpp takes where no quant is named, before the first file.
const DEFAULT_QUANTS: [&str; 2] = ["Q4_K_M", "Q8_0"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ListedFile {
    /// Within the repository or folder, with `/` between its parts.
    pub path: String,
    pub bytes: u64,
    pub source: Source,
    /// Where to download it.
    pub link: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Listing {
    pub title: String,
    /// `owner/repo`, where llama.cpp's `-hf` can fetch from it.
    pub hf_repository: Option<String>,
    /// In the order of their paths.
    pub quants: Vec<Quant>,
    pub projectors: Vec<ListedFile>,
}

/// One model, in one file or several.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Quant {
    /// The first file's path without its shard numbers.
    pub name: String,
    /// Over all shards.
    pub bytes: u64,
    /// The shards in order; never empty.
    pub files: Vec<ListedFile>,
}

impl Listing {
    pub fn new(title: String, hf_repository: Option<String>, mut files: Vec<ListedFile>) -> Self {
        files.retain(|file| file.path.to_lowercase().ends_with(".gguf"));
        files.sort_by(|a, b| a.path.cmp(&b.path));
        let projectors = files.iter().filter(|file| file_name(file).contains("mmproj")).cloned().collect();
        let mut shards = BTreeMap::<String, Vec<ListedFile>>::new();
        for file in files.into_iter().filter(|file| !is_companion(&file_name(file))) {
            shards.entry(without_shard_numbers(&file.path)).or_default().push(file);
        }
        let quant = |(name, files): (String, Vec<ListedFile>)| Quant {
            name,
            bytes: sum(files.iter().map(|file| file.bytes)),
            files,
        };
        Self { title, hf_repository, quants: shards.into_iter().map(quant).collect(), projectors }
    }

    /// The quant that `repo:tag` means, or the default one. A whole file name works as a tag too.
    pub fn choose(&self, tag: Option<&str>) -> Option<&Quant> {
        let tagged = |tag: &str| self.quants.iter().find(|quant| quant.has_tag(tag));
        tag.map_or_else(|| DEFAULT_QUANTS.into_iter().find_map(tagged).or(self.quants.first()), tagged)
    }
}

impl Quant {
    pub fn source(&self) -> &Source {
        &self.files[0].source
    }

    /// Such as `Q4_K_M` or `UD-IQ2_XXS`, going by the name alone.
    pub fn label(&self) -> Option<String> {
        let stem = self.name.rsplit('/').next()?.to_uppercase();
        let words: Vec<&str> = stem.split(['-', '.', ' ']).collect();
        let is_type = |word: &&str| {
            let digits =
                ["IQ", "TQ", "Q", "MXFP", "NVFP", "BF", "FP", "F"].iter().find_map(|start| word.strip_prefix(start));
            digits.is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
        };
        let place = words.iter().rposition(is_type)?;
        let is_dynamic = place > 0 && words[place - 1] == "UD";
        Some(words[place - usize::from(is_dynamic)..=place].join("-"))
    }

    /// As a whole word and in any letter case, so that `F16` is not found in `BF16`.
    fn has_tag(&self, tag: &str) -> bool {
        let (name, tag) = (self.name.to_lowercase(), tag.to_lowercase());
        let is_whole = |(start, _): (usize, &str)| {
            !name[..start].ends_with(char::is_alphanumeric)
                && !name[start + tag.len()..].starts_with(|c: char| c.is_alphanumeric() || c == '_')
        };
        !tag.is_empty()
            && (name.match_indices(&tag).any(is_whole) || self.files.iter().any(|file| file_name(file) == tag))
    }
}

fn file_name(file: &ListedFile) -> String {
    file.path.rsplit('/').next().unwrap_or_default().to_lowercase()
}

fn is_companion(name: &str) -> bool {
    let is_matrix = name.starts_with("imatrix") || name.ends_with("imatrix.gguf");
    // "Model-MTP-Q4_K_M" and "Model-imatrix-Q4_K_M" are whole models, so only a name's start counts.
    is_matrix || name.contains("mmproj") || DRAFT_STARTS.iter().any(|start| name.starts_with(start))
}

fn without_shard_numbers(path: &str) -> String {
    let is_number = |text: &str| text.len() == 5 && text.bytes().all(|byte| byte.is_ascii_digit());
    let stripped = path.rsplit_once('.').and_then(|(stem, extension)| {
        let (numbered, count) = stem.rsplit_once("-of-")?;
        let (name, number) = numbered.rsplit_once('-')?;
        (is_number(number) && is_number(count)).then(|| format!("{name}.{extension}"))
    });
    stripped.unwrap_or_else(|| path.to_owned())
}
