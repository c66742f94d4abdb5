//! The quants in a repository or a folder, told apart by their files' names.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Remote, Source};
use crate::model::{HubFile, Model, Origin, is_type_word, model_in_name};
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
    label: Option<String>,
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
            label: label_in(&name),
            name,
            bytes: sum(files.iter().map(|file| file.bytes)),
            files,
        };
        Self { title, hf_repository, quants: shards.into_iter().map(quant).collect(), projectors }
    }

    /// One quant for each of `models`, in their order. Their files need not exist.
    pub fn of_models(title: String, models: &[Arc<Model>]) -> Self {
        let quant = |model: &Arc<Model>| {
            let (path, bytes) = (model.file_name().to_owned(), model.file_bytes());
            let link = model.origin.as_ref().map(|origin| origin.link.clone());
            let file = ListedFile { path: path.clone(), bytes, source: Source::Path((&model.location).into()), link };
            Quant { name: path, bytes, files: vec![file], label: Some(model.quantization()) }
        };
        Self { title, hf_repository: None, quants: models.iter().map(quant).collect(), projectors: Vec::new() }
    }

    /// Takes out the files that are named after another model than `model`, and returns them.
    pub fn split_off_other_models(&mut self, model: &Model) -> Vec<Quant> {
        let own = model_in_name(model.file_name());
        // A name without a label, such as "model.gguf", leaves it to the header.
        let is_other = |quant: &mut Quant| quant.label.is_some() && model_in_name(&file_name(&quant.files[0])) != own;
        self.quants.extract_if(.., is_other).collect()
    }

    /// The quant that `repo:tag` means, or the default one. A whole file name works as a tag too.
    pub fn choose(&self, tag: Option<&str>) -> Option<&Quant> {
        let tagged = |tag: &str| self.quants.iter().find(|quant| quant.has_tag(tag));
        tag.map_or_else(|| DEFAULT_QUANTS.into_iter().find_map(tagged).or(self.quants.first()), tagged)
    }

    /// The quant's label where no other has it, and otherwise its path.
    pub fn short_name(&self, index: usize) -> String {
        let quant = &self.quants[index];
        let is_unique = |label: &String| self.quants.iter().filter(|it| it.label.as_ref() == Some(label)).count() == 1;
        quant.label().filter(is_unique).unwrap_or_else(|| quant.name.clone())
    }

    /// The quant whose first file is at this path or URL.
    pub fn index_of(&self, location: &str) -> Option<usize> {
        self.quants.iter().map(|quant| &quant.files[0]).position(|file| {
            file.link.as_deref() == Some(location)
                || matches!(&file.source, Source::Path(path) if path.as_os_str() == location)
                || matches!(&file.source, Source::Catalogue(pick) if pick.to_string() == location)
        })
    }
}

impl Quant {
    pub fn source(&self) -> &Source {
        &self.files[0].source
    }

    /// As its model will have it once read; `None` for a file on disk.
    pub fn origin(&self) -> Option<Origin> {
        let file = &self.files[0];
        let Source::Remote(Remote::File { repository, path, tag }) = &file.source else { return None };
        let on_hub =
            repository.hf_name().map(|repository| HubFile { repository, path: path.clone(), tag: tag.clone() });
        Some(Origin { link: file.link.clone()?, file_name: path.rsplit('/').next()?.to_owned(), on_hub })
    }

    /// Where to download each shard.
    pub fn links(&self) -> impl Iterator<Item = &str> {
        self.files.iter().filter_map(|file| file.link.as_deref())
    }

    /// Such as `Q4_K_M` or `UD-IQ2_XXS`, going by the name alone.
    pub fn label(&self) -> Option<String> {
        self.label.clone()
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

fn label_in(name: &str) -> Option<String> {
    let stem = name.rsplit('/').next()?.to_uppercase();
    let words: Vec<&str> = stem.split(['-', '.', ' ']).collect();
    let place = words.iter().rposition(|word| is_type_word(word))?;
    let is_dynamic = place > 0 && words[place - 1] == "UD";
    Some(words[place - usize::from(is_dynamic)..=place].join("-"))
}

fn file_name(file: &ListedFile) -> String {
    file.path.rsplit('/').next().unwrap_or_default().to_lowercase()
}

fn is_companion(name: &str) -> bool {
    let is_matrix = name.starts_with("imatrix") || name.ends_with("imatrix.gguf");
    // "Model-MTP-Q4_K_M" and "Model-imatrix-Q4_K_M" are whole models, so only a name's start counts.
    is_matrix || name.contains("mmproj") || DRAFT_STARTS.iter().any(|start| name.starts_with(start))
}

pub(super) fn without_shard_numbers(path: &str) -> String {
    let is_number = |text: &str| text.len() == 5 && text.bytes().all(|byte| byte.is_ascii_digit());
    let stripped = path.rsplit_once('.').and_then(|(stem, extension)| {
        let (numbered, count) = stem.rsplit_once("-of-")?;
        let (name, number) = numbered.rsplit_once('-')?;
        (is_number(number) && is_number(count)).then(|| format!("{name}.{extension}"))
    });
    stripped.unwrap_or_else(|| path.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn listing(paths: &[&str]) -> Listing {
        let file =
            |&path: &&str| ListedFile { path: path.into(), bytes: 10, source: Source::Path(path.into()), link: None };
        Listing::new(String::new(), None, paths.iter().map(file).collect())
    }

    #[test]
    fn shards_count_as_one_and_companions_not_at_all() {
        let shards = ["Q8_0/m-Q8_0-00002-of-00002.gguf", "Q8_0/m-Q8_0-00001-of-00002.gguf"];
        let others = ["m-MTP-Q4_0.GGUF", "mmproj-F16.gguf", "mtp-m-Q4_0.gguf", "m.imatrix.gguf", "README.md"];
        let listing = listing(&[&shards[..], &others].concat());
        let found: Vec<_> = listing.quants.iter().map(|quant| (quant.files[0].path.as_str(), quant.bytes)).collect();
        assert_eq!(found, [(shards[1], 20), (others[0], 10)]);
        assert_eq!(listing.projectors.len(), 1);
    }

    #[test]
    fn tags_are_whole_words_in_any_case() {
        let listing = listing(&["m-BF16.gguf", "m-F16.gguf", "m-Q6_K_L.gguf", "m-Q8_0.gguf"]);
        let chosen = |tag| listing.choose(tag).map(|quant| quant.name.as_str());
        assert_eq!([Some("f16"), Some("Q6_K"), None].map(chosen), [Some("m-F16.gguf"), None, Some("m-Q8_0.gguf")]);
    }

    #[test]
    fn short_names_tell_quants_apart() {
        let listing = listing(&["a-Q4_0.gguf", "a-UD-IQ2_XXS.gguf", "b.q4_0.gguf"]);
        assert_eq!([0, 1, 2].map(|index| listing.short_name(index)), ["a-Q4_0.gguf", "UD-IQ2_XXS", "b.q4_0.gguf"]);
    }
}
