//! A Hugging Face model on a server.

use std::io::Read;

use url::Url;

use super::address::public_link;
use super::checkpoint::{self, CONFIG, Headers, Shelf};
use super::checkpoint_folder::is_json;
use super::{OpenError, remote};
use crate::format::HeaderError;
use crate::model::{Model, Origin};
use crate::source::{FetchError, RemoteFile, Session};

struct Server<'a> {
    session: &'a Session<'a>,
    /// Any file of the folder.
    beside: &'a Url,
    names: Option<Vec<String>>,
}

/// `url` is that of the config or of a shard. `names` are the folder's files, where it was listed.
pub fn open(session: &Session, url: &Url, names: Option<Vec<String>>) -> Result<Model, OpenError> {
    let file_name = remote::file_name(url);
    let config_name = if is_json(&file_name) && !file_name.ends_with(".index.json") { &file_name } else { CONFIG };
    let link = public_link(&remote::sibling(url, config_name));
    let mut origin = Origin { link: link.clone(), file_name: String::new(), on_hub: None };
    let folder =
        origin.page().unwrap_or_else(|| link.rsplit_once('/').map_or(link.clone(), |(folder, _)| folder.to_owned()));
    let mut parts: Vec<&str> = folder.rsplit('/').take(1 + usize::from(origin.page().is_some())).collect();
    parts.reverse();
    // The folder that text-generation-webui's downloader makes.
    origin.file_name = parts.join("_");
    let held = Some(file_name.as_str()).filter(|name| !is_json(name));
    let mut model =
        checkpoint::open(&Server { session, beside: url, names }, link, parts.join("/"), config_name, held)?;
    model.origin = Some(origin);
    model.warnings.extend(session.stale_token_warning());
    Ok(model)
}

impl Shelf for Server<'_> {
    fn names(&self) -> Option<&[String]> {
        self.names.as_deref()
    }

    fn bytes(&self, name: &str, most: u64) -> Result<Option<Vec<u8>>, OpenError> {
        if self.names.as_ref().is_some_and(|names| !names.iter().any(|listed| listed == name)) {
            return Ok(None);
        }
        let mut file = match RemoteFile::open(self.session, &remote::sibling(self.beside, name), |_| 0) {
            Err(FetchError::Missing(_)) => return Ok(None),
            file => file.map_err(|error| OpenError::fetching(&name, error))?,
        };
        let mut bytes = Vec::new();
        let is_short = file.length().is_none_or(|length| length <= most);
        // A stored copy ends where the file does, and the server need not be asked what follows.
        let wanted = file.length().unwrap_or(most + 1);
        if is_short && let Err(error) = file.by_ref().take(wanted).read_to_end(&mut bytes) {
            let unreadable = || OpenError::Unreadable { name: name.to_owned(), error: error.into() };
            return Err(file.failure().map_or_else(unreadable, |failure| OpenError::fetching(&name, failure)));
        }
        if !is_short || bytes.len() as u64 > most {
            let error = HeaderError::ImpossibleCount { what: "bytes", count: wanted, limit: most };
            return Err(OpenError::Unreadable { name: name.to_owned(), error });
        }
        file.keep();
        Ok(Some(bytes))
    }

    fn headers<'a>(&'a self, names: &'a [String]) -> Headers<'a> {
        Box::new(names.chunks(remote::SHARDS_AT_ONCE).flat_map(|names| {
            let urls: Vec<Url> = names.iter().map(|name| remote::sibling(self.beside, name)).collect();
            remote::side_by_side(&urls, &|url| remote::read(self.session, url))
        }))
    }
}
