//! A model on a server, in one file or several.

use url::Url;

use super::address::{decoded, public_link};
use super::checkpoint_folder::is_json;
use super::{OpenError, Remote, checkpoint_remote, pieces, remote_listing, remote_ollama, shards};
use crate::format::Header;
use crate::format::{self, HeaderError};
use crate::model::{HubFile, Model, Origin};
use crate::source::{FetchError, Hub, Reading, RemoteFile, Session};
use crate::units::format_size;
use crate::warning::{Warning, WarningCode};

pub(super) const SHARDS_AT_ONCE: usize = 8;

pub fn open(remote: &Remote, reading: &Reading) -> Result<Model, OpenError> {
    let failed = |error| OpenError::fetching(remote, error);
    match remote {
        Remote::Malformed(form) => Err(OpenError::Address(form)),
        Remote::Ollama { name, tag } => remote_ollama::open(remote, name, tag, reading),
        // The token is still sent to the hub alone, where a plain address may lead as well.
        Remote::Url(url) => open_file(&Session::new(Hub::HuggingFace, reading).map_err(failed)?, url),
        Remote::File { repository, path, tag } => {
            let session = Session::new(repository.hub, reading).map_err(failed)?;
            let mut model = open_file(&session, &remote_listing::file_address(&session, repository, path))?;
            if let Some(origin) = model.origin.as_mut().filter(|_| model.header.is_gguf()) {
                let folder = &path[..path.rfind('/').map_or(0, |slash| slash + 1)];
                let path = format!("{folder}{}", origin.file_name);
                origin.on_hub = repository.hf_name().map(|repository| HubFile { repository, path, tag: tag.clone() });
            }
            Ok(model)
        }
        Remote::Folder { .. } => {
            super::open_listed(&super::Source::Remote(remote.clone()), reading).map(|(model, _)| model)
        }
    }
}

pub(super) fn open_file(session: &Session, url: &Url) -> Result<Model, OpenError> {
    let name = file_name(url);
    if is_json(&name) {
        return checkpoint_remote::open(session, url, None);
    }
    let (header, mut warnings) = read(session, url)?;
    if !header.is_gguf()
        && let Some(model) = super::as_checkpoint(&header, || checkpoint_remote::open(session, url, None))?
    {
        return Ok(model);
    }
    let (first, header) = match shards::sibling_names(&name, &header)? {
        None => (url.clone(), header),
        Some(names) => {
            let urls: Vec<Url> =
                names.iter().map(|it| if *it == name { url.clone() } else { sibling(url, it) }).collect();
            let read_other =
                |other: &Url| if other == url { Ok((header.clone(), vec![])) } else { read(session, other) };
            let reads = urls.chunks(SHARDS_AT_ONCE).flat_map(|urls| side_by_side(urls, &read_other));
            let headers = reads.map(|read| {
                let (header, mut more) = read?;
                more.retain(|new| warnings.iter().all(|old| old.code != new.code));
                warnings.extend(more);
                Ok(header)
            });
            (urls[0].clone(), shards::join(&names, headers)?)
        }
    };
    if url.query().is_some() || !url.username().is_empty() || url.password().is_some() {
        let message = "The link and the command leave out the address's query and password, which may be secret. Add them back if the server needs them.";
        warnings.push(Warning::new(WarningCode::LinkShortened, message));
    }
    warnings.extend(session.stale_token_warning());
    let mut model =
        Model::new(public_link(&first), header, warnings).map_err(|error| OpenError::Invalid { name, error })?;
    model.origin = Some(Origin { link: public_link(&first), file_name: file_name(&first), on_hub: None });
    Ok(model)
}

pub(super) fn side_by_side<T: Send>(urls: &[Url], read: &(impl Fn(&Url) -> T + Sync)) -> Vec<T> {
    std::thread::scope(|scope| {
        let threads: Vec<_> = urls.iter().map(|url| scope.spawn(move || read(url))).collect();
        threads.into_iter().map(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
    })
}

pub(super) fn read(session: &Session, url: &Url) -> Result<(Header, Vec<Warning>), OpenError> {
    let name = file_name(url);
    let failed = |error| OpenError::fetching(&name, error);
    let mut file = RemoteFile::open(session, url, format::least_header_length).map_err(failed)?;
    let length = file.length();
    let header = format::read_header(&mut file, length).map_err(|error| match (file.failure(), error) {
        (Some(failure), _) => failed(failure),
        (None, HeaderError::WebPage) => failed(FetchError::WebPage),
        (None, error) => OpenError::unreadable(name.clone(), error),
    })?;
    let mut warnings = Vec::new();
    if file.outage.is_some() {
        let message =
            format!("The server could not be asked, so this is {name} as it was last read. It may have changed.");
        warnings.push(Warning::new(WarningCode::Offline, message));
    }
    if let Some(length) = length.filter(|&length| length < header.full_length) {
        let (held, full) = (format_size(length), format_size(header.full_length));
        let message = format!(
            "The server holds {held} of {name}'s {full}. The figures are for the whole file; this copy will not load."
        );
        warnings.push(pieces::warning(&name).unwrap_or_else(|| Warning::new(WarningCode::TruncatedFile, message)));
    }
    file.keep();
    Ok((header, warnings))
}

pub(super) fn sibling(url: &Url, name: &str) -> Url {
    let mut url = url.clone();
    if let Ok(mut path) = url.path_segments_mut() {
        path.pop().push(name);
    }
    url
}

pub(super) fn file_name(url: &Url) -> String {
    let last = url.path().rsplit('/').next().filter(|last| !last.is_empty());
    last.map_or_else(|| public_link(url), decoded)
}
