//! Finding GGUF repositories on Hugging Face by words. It mirrors `HfApi.list_models` in huggingface_hub's `hf_api.py`.

use std::cmp::Reverse;

use serde::Deserialize;

use super::address::{Repository, has_model_extension};
use super::{OpenError, Remote, Source, open_with};
use crate::model::Model;
use crate::source::{FetchError, Hub, Network, Reading, Session};
use crate::text::unwrapped;
use crate::warning::Warning;

pub const MOST_WORD_CHARACTERS: usize = 200;
pub const MOST_RESULTS: usize = 1000;
/// How many results have their header read for a verdict. Each costs a listing and a few megabytes.
pub const MOST_VERDICTS: usize = 6;
const MOST_PAGES: usize = 10;
const MOST_PER_PAGE: usize = 100;
/// Of the files other than models that the window opens.
const DOCUMENT_EXTENSIONS: [&str; 8] = ["json", "yaml", "yml", "ini", "kcpps", "kcppt", "log", "txt"];

/// A repository of GGUF files.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HubModel {
    repository: Repository,
    /// In the last 30 days.
    pub downloads: u64,
}

#[derive(Debug, Default)]
pub struct HubResults {
    /// The most downloaded first.
    pub models: Vec<HubModel>,
    /// Why the hub's further pages were not read.
    pub interruption: Option<FetchError>,
    pub stale_token: Option<Warning>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SearchError {
    #[error("there is nothing to search for; give a model's name, such as qwen3 14b")]
    NoWords,
    #[error("the words are longer than {MOST_WORD_CHARACTERS} characters; give only a model's name")]
    TooLong,
    #[error("the words look like an access token, so they were not sent; give a model's name")]
    Token,
    #[error("HF_HUB_OFFLINE is set; unset it to search Hugging Face")]
    Offline,
    #[error(transparent)]
    Fetch(FetchError),
}

/// One page of the hub's answer.
#[derive(Deserialize)]
pub struct ResultsPage(Vec<Listed>);

#[derive(Deserialize)]
struct Listed {
    id: Option<String>,
    /// Older mirrors give only this.
    #[serde(rename = "modelId")]
    model_id: Option<String>,
    downloads: Option<u64>,
}

impl HubModel {
    /// `owner/repo`.
    pub fn name(&self) -> &str {
        &self.repository.name
    }

    /// It opens with the repository's default quant.
    pub fn source(&self) -> Source {
        Source::Remote(Remote::Folder { repository: self.repository.clone(), folder: String::new(), quant: None })
    }

    /// [`Self::source`] as it would be typed.
    pub fn typed_source(&self) -> String {
        // A name such as `owner/model.gguf` would be read as a path.
        let is_plain = Source::from_typed(self.name()) == self.source();
        if is_plain { self.name().into() } else { format!("hf.co/{}/tree/main", self.name()) }
    }
}

impl ResultsPage {
    /// Anything that is not a repository's name is left out, so that a result never opens a path or another host.
    pub fn models(self) -> impl Iterator<Item = HubModel> {
        self.0.into_iter().filter_map(|listed| {
            let repository = Repository::new(Hub::HuggingFace, &listed.id.or(listed.model_id)?)?;
            Some(HubModel { repository, downloads: listed.downloads.unwrap_or(0) })
        })
    }
}

impl From<FetchError> for SearchError {
    fn from(error: FetchError) -> Self {
        if error == FetchError::Offline { Self::Offline } else { Self::Fetch(error) }
    }
}

/// The text as words to search for, unless it is meant as a path or an address.
pub fn as_words(text: &str, network: &Network) -> Option<String> {
    let bare = unwrapped(text);
    let extension = bare.rsplit_once('.').map(|(_, end)| end.to_lowercase());
    let is_file_name = has_model_extension(bare) || extension.is_some_and(|end| DOCUMENT_EXTENSIONS.contains(&&*end));
    let is_path = is_file_name || bare.contains(['/', '\\']) || bare.starts_with(['.', '~']);
    let names_nothing = || matches!(Source::from_typed_on(text, network), Source::Path(path) if !path.exists());
    Some(tidied(bare)).filter(|words| !words.is_empty() && !is_path && names_nothing())
}

/// The `most` most downloaded, or fewer.
pub fn search_hub(words: &str, most: usize, reading: &Reading) -> Result<HubResults, SearchError> {
    let words = checked(words)?;
    let session = Session::new(Hub::HuggingFace, reading)?;
    let mut url = session.address(["api", "models"]);
    let limit = most.min(MOST_PER_PAGE).to_string();
    let query = [("search", &*words), ("filter", "gguf"), ("sort", "downloads"), ("limit", &*limit)];
    url.query_pairs_mut().extend_pairs(query);
    let mut results = HubResults::default();
    for _ in 0..MOST_PAGES {
        let (page, reply) = match session.json::<ResultsPage>(&url) {
            Ok(answer) => answer,
            Err(error) if results.models.is_empty() => return Err(error.into()),
            Err(error) => {
                results.interruption = Some(error);
                break;
            }
        };
        // Counts change between two pages, so a repository can be on both.
        for model in page.models().take(MOST_RESULTS) {
            if results.models.iter().all(|earlier| earlier.name() != model.name()) {
                results.models.push(model);
            }
        }
        let Some(next) = session.page_after(&url, &reply).filter(|_| results.models.len() < most) else { break };
        results.interruption = reply.used_up_limit();
        if results.interruption.is_some() {
            break;
        }
        url = next;
    }
    results.models.sort_by_key(|model| Reverse(model.downloads));
    results.models.truncate(most);
    results.stale_token = session.stale_token_warning();
    Ok(results)
}

/// The default quant of each of the first few, in order. It stops early where the hub asks to be left alone.
pub fn read_first_headers(models: &[HubModel], reading: &Reading) -> impl Iterator<Item = Result<Model, OpenError>> {
    models.iter().take(MOST_VERDICTS).scan(false, move |is_over, model| {
        let read = (!*is_over && !reading.cancel.is_requested()).then(|| open_with(&model.source(), reading))?;
        *is_over = matches!(read, Err(OpenError::Fetch { error: FetchError::RateLimited { .. }, .. }));
        Some(read)
    })
}

fn checked(words: &str) -> Result<String, SearchError> {
    let words = tidied(unwrapped(words));
    match words.chars().count() {
        0 => Err(SearchError::NoWords),
        count if count > MOST_WORD_CHARACTERS => Err(SearchError::TooLong),
        // Servers and proxies log addresses.
        _ if words.split(' ').any(|word| word.starts_with("hf_") && word.len() > 20) => Err(SearchError::Token),
        _ => Ok(words),
    }
}

/// Ollama's names, such as `qwen3:14b`, become words too.
fn tidied(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c == ':').filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ")
}
