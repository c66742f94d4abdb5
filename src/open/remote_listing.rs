//! The files of a repository on Hugging Face or ModelScope.

use serde::{Deserialize, Serialize};
use url::Url;

use super::address::{Repository, public_link};
use super::checkpoint::CONFIG;
use super::{ListedFile, Listing, OpenError, Quant, Remote, Source};
use crate::source::{FetchError, Hub, Reading, Session};

const MAX_PAGES: usize = 50;
/// ModelScope cuts a listing off here without saying so.
const MODELSCOPE_MOST_ENTRIES: usize = 3000;
/// llama.cpp may pass over a file with one of these in its name when it looks for a tag.
const COMPANION_MARKS: [&str; 5] = ["imatrix", "mtp-", "dflash-", "eagle3-", "dspark-"];

/// GGUF files win, as their repositories often keep the original's config.
pub enum Holding {
    Quants(Listing),
    /// With the config's address, and the names beside it.
    Checkpoint(Hub, Url, Vec<String>),
}

#[derive(Serialize, Deserialize)]
struct Entry {
    #[serde(alias = "Path")]
    path: String,
    #[serde(alias = "Size", default)]
    size: u64,
    #[serde(rename = "type", alias = "Type", default)]
    kind: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct ModelScopeAnswer {
    data: ModelScopeFiles,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct ModelScopeFiles {
    files: Option<Vec<Entry>>,
}

impl Entry {
    fn is_folder(&self) -> bool {
        matches!(&*self.kind, "directory" | "tree")
    }
}

pub fn list(remote: &Remote, repository: &Repository, folder: &str, reading: &Reading) -> Result<Holding, OpenError> {
    let failed = |error| OpenError::fetching(remote, error);
    let session = Session::new(repository.hub, reading).map_err(failed)?;
    let entries = if repository.hub == Hub::HuggingFace {
        let tree =
            ["api", "models"].into_iter().chain(repository.name.split('/')).chain(["tree", &repository.revision]);
        let mut url = session.address(tree.chain(folder.split('/')));
        url.set_query(Some("recursive=true"));
        session.remembered(&url, || hugging_face_pages(&session, &url))
    } else {
        let url = modelscope_address(&session, repository, folder, true);
        session.remembered(&url, || modelscope_folders(&session, repository, folder))
    };
    let listed = |Entry { path, size, .. }| ListedFile {
        link: Some(public_link(&file_address(&session, repository, &path))),
        source: Source::Remote(Remote::File { repository: repository.clone(), path: path.clone(), tag: None }),
        bytes: size,
        path,
    };
    let files: Vec<_> = entries.map_err(failed)?.into_iter().filter(|entry| !entry.is_folder()).map(listed).collect();
    let start = if folder.is_empty() { String::new() } else { format!("{}/", folder.trim_end_matches('/')) };
    let names: Vec<String> = files.iter().filter_map(|file| Some(file.path.strip_prefix(&start)?.to_owned())).collect();
    let advice = files.iter().find_map(|file| super::pieces::joining_advice(&file.path));
    let mut listing = Listing::new(remote.to_string(), repository.hf_name(), files);
    if listing.quants.is_empty() {
        if !names.iter().any(|name| name == CONFIG) {
            return Err(advice.map_or_else(|| OpenError::NoModelOnHub(remote.to_string()), OpenError::Piece));
        }
        let names = names.into_iter().filter(|name| !name.contains('/')).collect();
        return Ok(Holding::Checkpoint(
            repository.hub,
            file_address(&session, repository, &format!("{start}{CONFIG}")),
            names,
        ));
    }
    // llama.cpp looks for a tag in the whole repository, which a folder's listing does not show.
    if folder.is_empty() {
        tag_quants(&mut listing.quants);
    }
    Ok(Holding::Quants(listing))
}

pub fn file_address(session: &Session, repository: &Repository, path: &str) -> Url {
    let start = (repository.hub != Hub::HuggingFace).then_some("models");
    let parts = start.into_iter().chain(repository.name.split('/')).chain(["resolve", &repository.revision]);
    session.address(parts.chain(path.split('/')))
}

fn hugging_face_pages(session: &Session, first: &Url) -> Result<Vec<Entry>, FetchError> {
    let (mut entries, mut url) = (Vec::new(), first.clone());
    for _ in 0..MAX_PAGES {
        let (page, reply): (Vec<Entry>, _) = session.json(&url)?;
        entries.extend(page);
        let Some(next) = session.page_after(&url, &reply) else { return Ok(entries) };
        url = next;
    }
    Err(too_many_pages(first))
}

fn modelscope_folders(session: &Session, repository: &Repository, root: &str) -> Result<Vec<Entry>, FetchError> {
    let ask = |folder: &str, is_recursive| {
        let (answer, _): (ModelScopeAnswer, _) =
            session.json(&modelscope_address(session, repository, folder, is_recursive))?;
        Ok::<_, FetchError>(answer.data.files.unwrap_or_default())
    };
    let (mut entries, mut folders) = (Vec::new(), vec![root.to_owned()]);
    for _ in 0..MAX_PAGES {
        let Some(folder) = folders.pop() else { return Ok(entries) };
        let mut found = ask(&folder, true)?;
        if found.len() >= MODELSCOPE_MOST_ENTRIES {
            found = ask(&folder, false)?;
            folders.extend(found.iter().filter(|entry| entry.is_folder()).map(|entry| entry.path.clone()));
        }
        if found.len() >= MODELSCOPE_MOST_ENTRIES {
            break;
        }
        entries.extend(found);
    }
    Err(too_many_pages(&session.endpoint))
}

fn modelscope_address(session: &Session, repository: &Repository, folder: &str, is_recursive: bool) -> Url {
    let parts = ["api", "v1", "models"].into_iter().chain(repository.name.split('/')).chain(["repo", "files"]);
    let mut url = session.address(parts);
    let recursive = if is_recursive { "True" } else { "False" };
    let pairs = [("Revision", &*repository.revision), ("Recursive", recursive), ("Root", folder)];
    url.query_pairs_mut().extend_pairs(pairs.into_iter().filter(|(_, value)| !value.is_empty()));
    url
}

fn too_many_pages(url: &Url) -> FetchError {
    FetchError::unexpected(url, "more files than can be listed (a link to one file or folder needs fewer)")
}

/// Gives a tag to each quant that llama.cpp would find by it, and find alone.
fn tag_quants(quants: &mut [Quant]) {
    let paths: Vec<String> = quants.iter().map(|quant| quant.files[0].path.to_lowercase()).collect();
    let mut is_unique = std::collections::HashMap::new();
    for (quant, path) in quants.iter_mut().zip(&paths) {
        let Some(label) = quant.label() else { continue };
        let word = label.to_lowercase();
        let answers = |path: &&String| {
            path.match_indices(&word).any(|(start, _)| {
                (start == 0 || path[..start].ends_with(['-', '.', '/']))
                    && path[start + word.len()..].starts_with(['.', '-'])
            })
        };
        // The runtime reads a tag as a regular expression.
        let is_plain = word.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-');
        let is_found = is_plain && answers(&path) && !COMPANION_MARKS.iter().any(|mark| path.contains(mark));
        if is_found
            && *is_unique.entry(word.clone()).or_insert_with(|| paths.iter().filter(answers).nth(1).is_none())
            && let Source::Remote(Remote::File { tag, .. }) = &mut quant.files[0].source
        {
            *tag = Some(label);
        }
    }
}
